// Command peers measures bufmap beside other Go libraries, boost::unordered_flat_map
// and PostgreSQL's own tables, and prints the ratios:
//
//	go run -C benchmarks/peers .
//
// It is a module of its own, so that the peers are no dependencies of bufmap's.
// The PostgreSQL part needs a server, its headers and a C compiler. Boost needs a C++
// compiler ($CXX, or c++) and its own headers. A note says if either is left out.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"time"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// A section is one part of the report.
type section struct {
	name string
	run  func(*bench) error
}

var sections = []section{
	{"hit", hits[mapping.Tag]}, {"miss", misses[mapping.Tag]}, {"churn", churn[mapping.Tag]},
	{"concurrent", concurrent}, {"uint64", integers}, {"postgres", postgres}, {"scan", scans},
	{"simplehash-vs-dynahash", inC(openRelations)}, {"bank-size", inC(onePage)},
	{"direct", directPages}, {"direct-others", directOthers},
	{"memory", memory}, {"growth", growth}, {"latency", latency}, {"large", large}, {"pool", pool}, {"resident", resident},
	{"replacement", replacement}, {"restart", restarts}, {"fetch", fetches},
	{"pread", preads}, {"stream", scanFile}, {"flush", flushes}, {"writer", besideReaders},
	{"dirty-miss", missesBesideChanges}, {"pwrite", pwrites}, {"bulk-load", bulkLoads},
	{"filecache", cachedReads}, {"filecache-cold", coldReads},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	b := &bench{ctx: ctx, out: out, sizes: []int{2032, 16384, 131072, 1048576}}
	chosen := sections
	flags := flag.NewFlagSet("peers", flag.ContinueOnError)
	flags.Func("only", "run just these `sections`, with commas between", func(list string) error {
		chosen = nil
		for name := range strings.SplitSeq(list, ",") {
			s, err := errtext.Find("section", name, sections, func(s section) string { return s.name })
			if err != nil {
				return err
			}
			chosen = append(chosen, s)
		}
		return nil
	})
	flags.Func("sizes", "table sizes, as `entries` with commas between (default 2032,16384,131072,1048576)", func(list string) error {
		b.sizes = nil
		for text := range strings.SplitSeq(list, ",") {
			n, err := strconv.Atoi(text)
			if err != nil || n < 64 || n > matrix.MaxEntries {
				return fmt.Errorf("%q is no size: each must be from 64 to %d", text, matrix.MaxEntries)
			}
			b.sizes = append(b.sizes, n)
		}
		return nil
	})
	flags.IntVar(&b.large, "large", 10_000_000, "entries in the sections large and growth, and replacements in memory")
	flags.IntVar(&b.timing.Rounds, "rounds", 15, "interleaved rounds")
	flags.DurationVar(&b.timing.Turn, "turn", 20*time.Millisecond, "length of a contestant's turn")
	flags.Uint64Var(&b.timing.Seed, "seed", 1, "seed of the keys and of the order of turns")
	flags.StringVar(&b.traces, "traces", "", "`folder` of gzipped traces, one page number a line, for the replacement section")
	smallPages := flags.Bool("small-pages", false, "deny this process transparent huge pages (Linux)")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.large < 64 || b.large > matrix.MaxEntries || b.timing.Rounds < 1 || b.timing.Turn <= 0 {
		return fmt.Errorf("-large is %d, -rounds %d and -turn %v; the first must be from 64 to %d, and the others above 0",
			b.large, b.timing.Rounds, b.timing.Turn, matrix.MaxEntries)
	}
	if *smallPages {
		if err := denyHugePages(); err != nil {
			return fmt.Errorf("-small-pages: %w", err)
		}
	}

	b.printf("%v; strategy %s; seed %d; medians of %d interleaved rounds\n",
		measure.ThisMachine(), bufmap.Strategy, b.timing.Seed, b.timing.Rounds)
	defer func() { err = errors.Join(err, b.boost.close()) }()
	for _, s := range chosen {
		if err := s.run(b); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}
