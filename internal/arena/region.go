package arena

import (
	"cmp"
	"fmt"
	"os"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/memlimit"
)

const (
	minMapped = 1 << 20
	// roomForFrames begins an error, after the caller has named the frames.
	roomForFrames = "the room for them"
)

func worthMapping(size int) bool { return canMap && !invariants.Race && size >= minMapped }

// A region is reserved addresses, of which the first are committed.
type region struct {
	bytes []byte
	// Both are whole pages of the system's. Some between them have been released.
	inUse, committed int
}

func roundDown(n int) int { return n &^ (os.Getpagesize() - 1) }
func roundUp(n int) int   { return roundDown(n + os.Getpagesize() - 1) }

// reserve returns a region of so many bytes, with the first committed.
func reserve(size, committed int) (*region, error) {
	bytes, err := sysReserve(roundUp(size))
	if err != nil { // What the quarantines hold may be in the way.
		closedPages.empty()
		collectedArrays.empty()
		bytes, err = sysReserve(roundUp(size))
	}
	if err != nil {
		return nil, refusal(size, err)
	}
	hugepage.Advise(bytes)
	r := &region{bytes: bytes}
	if err := r.commit(committed); err != nil {
		sysUnmap(bytes)
		return nil, err
	}
	return r, nil
}

// commit makes the first n bytes usable.
func (r *region) commit(n int) error {
	if n = roundUp(n); n <= r.inUse {
		return nil
	}
	if err := sysCommit(r.bytes[r.inUse:n]); err != nil {
		return refusal(n-r.inUse, err)
	}
	r.inUse, r.committed = n, max(r.committed, n)
	return nil
}

// release gives back the system's pages that lie wholly between two offsets.
func (r *region) release(from, to int) {
	if from, to = roundUp(from), roundDown(to); from < to {
		sysRelease(r.bytes[from:to])
		r.inUse = min(r.inUse, from)
	}
}

// truncate gives back the addresses that were never committed.
func (r *region) truncate() { r.bytes = sysTruncate(r.bytes, r.committed) }

// refusal names the limit behind the system's error, if it is known.
func refusal(size int, err error) error {
	return cmp.Or(
		memlimit.CheckUntouched(roomForFrames, uint64(size)),
		fmt.Errorf("%s needs %d MiB, which the system refuses: %w", roomForFrames, (size-1)>>20+1, err),
	)
}
