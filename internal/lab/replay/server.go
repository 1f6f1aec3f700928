package replay

import (
	"fmt"
	"strconv"
	"strings"
)

// A Server is what the postgres policy must be told, because a trace does not show it.
type Server struct {
	Version Version
	// BulkWrites says that new pages came by COPY or CREATE TABLE AS, and not by INSERT.
	BulkWrites bool
}

// Policy returns the postgres policy for this server.
func (s Server) Policy() Policy {
	return Policy{Postgres, "the clock, with a ring for each scan of a large table, as the server has", s.newPostgres}
}

// A Version is the value of --postgres: the major version of the server that the
// postgres policy stands for. Zero is any up to 17, which all have the same rings.
type Version int

const (
	oldestVersion Version = 10
	// LargerRings is the first version whose rings grow with the pool, and the latest known.
	LargerRings Version = 18
)

// Set takes "18" or "18.6".
func (v *Version) Set(text string) error {
	major, _, _ := strings.Cut(text, ".")
	n, err := strconv.Atoi(major)
	if *v = Version(n); err != nil || *v < oldestVersion || *v > LargerRings {
		return fmt.Errorf("%q is no known version", text)
	}
	return nil
}

// String returns the major version, or "" if none was given.
func (v Version) String() string {
	if v == 0 {
		return ""
	}
	return strconv.Itoa(int(v))
}

// Type names the flag's type.
func (Version) Type() string { return "version" }

// DefaultPolicy names the policy to play when none is asked for.
func (v Version) DefaultPolicy() string {
	if v == 0 {
		return LRU
	}
	return Postgres
}

// Apply makes the postgres policy among some stand for this version. It is an error
// if a version was given and that policy is not there.
func (v Version) Apply(policies []Policy) error {
	for i := range policies {
		if policies[i].Name == Postgres {
			policies[i] = Server{Version: v}.Policy()
			return nil
		}
	}
	if v != 0 {
		return fmt.Errorf("--postgres is for the policy %s, which --policy leaves out", Postgres)
	}
	return nil
}

// bulkRingSize is that of a bulk write: 16 MB, or an eighth of a small pool.
func bulkRingSize(frames int) int { return min(2048, frames/8) }

// ringSize is that of a scan under the server's default settings: 256 kB, or an
// eighth of a small pool. Version 18 adds room for the reads in flight, as far as a
// process's share of the pins goes.
func (v Version) ringSize(frames int) int {
	const (
		least    = 32
		inFlight = 16 * 16 // io_combine_limit times effective_io_concurrency
		// The pins are shared among 100 connections, 16 autovacuum slots, 8 workers,
		// 10 WAL senders, 2 special workers and 38 auxiliary processes.
		processes = 174
	)
	size := least
	if v >= LargerRings {
		size = max(least, min(least+inFlight, frames/processes))
	}
	return min(size, frames/8)
}
