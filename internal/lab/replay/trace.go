package replay

import (
	"fmt"
	"math"
	"sync"

	"github.com/bufmap/bufmap/internal/hugepage"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/internal/memlimit"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
)

// A Trace has, beside its references, what the policies work out from them once
// for all sizes. Any number of pools may play it at once.
type Trace struct {
	*trace.Trace
	hashes    func() []uint64 // by page
	nextReads func() []uint32 // by reference
	scans     func() scans
}

// Prepare does no work until a policy asks for it.
func Prepare(t *trace.Trace) *Trace {
	return &Trace{
		Trace: t,
		hashes: sync.OnceValue(func() []uint64 {
			hashes := hugepage.Make[uint64](len(t.Tags))
			for page := range hashes {
				hashes[page] = policy.Hash(t.Words(uint32(page)))
			}
			return hashes
		}),
		nextReads: sync.OnceValue(func() []uint32 { return nextReads(t) }),
		scans:     sync.OnceValue(func() scans { return findScans(t) }),
	}
}

// Check returns an error if a pool of so many frames cannot play the trace.
func (t *Trace) Check(frames int) error {
	if most := uint64(math.MaxUint32); uint64(len(t.Refs)) > most {
		return fmt.Errorf("a policy can play %d references at most; read a prefix with --first N", most)
	}
	what := fmt.Sprintf("playing %d references to %d pages", len(t.Refs), len(t.Tags))
	if err := memlimit.Check(what, t.Bytes()+t.PoolBytes(frames)); err != nil {
		return fmt.Errorf("%w; read a prefix with --first N", err)
	}
	return nil
}

// Bytes bounds the memory of the trace, with all that a policy may work out.
func (t *Trace) Bytes() uint64 {
	const perReference, perPage = 24, 72
	return perReference*uint64(len(t.Refs)) + perPage*uint64(len(t.Tags))
}

// PoolBytes bounds the memory of one pool that plays the trace.
func (t *Trace) PoolBytes(frames int) uint64 {
	// S3-FIFO keeps the most for a page, and the adaptive policy for a frame.
	const mostPerPage, mostPerFrame, least = 16, 60, 4
	pages, used := uint64(len(t.Tags)), uint64(min(frames, len(t.Tags)))
	return max(mostPerPage*pages+least*used, least*pages+mostPerFrame*used)
}

// Relations returns the uses of relations that lie behind those of pages. Each
// relation is one page of the result, and has the key of the same index.
func Relations(pages *trace.Trace) (*trace.Trace, []mapping.RelFileBackend) {
	t := new(trace.Trace)
	var keys []mapping.RelFileBackend
	files, fileOf := Files(pages)
	for _, file := range files {
		t.Tags, keys = append(t.Tags, mapping.Tag{RelFile: file}), append(keys, mapping.RelFileBackend{RelFile: file, Backend: -1})
	}
	t.References, t.Refs = pages.References, make([]uint32, pages.References)
	for i, page := range pages.Uses() {
		t.Refs[i] = fileOf[page]
	}
	return t, keys
}

// Files returns a trace's relations, and for each page the index of its own.
func Files(t *trace.Trace) (files []mapping.RelFile, fileOf []uint32) {
	numbers := make(map[mapping.RelFile]uint32)
	fileOf = make([]uint32, len(t.Tags))
	for page, tag := range t.Tags {
		n, seen := numbers[tag.RelFile]
		if !seen {
			n = uint32(len(files))
			numbers[tag.RelFile], files = n, append(files, tag.RelFile)
		}
		fileOf[page] = n
	}
	return files, fileOf
}
