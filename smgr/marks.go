package smgr

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// The methods in this file keep invariant 2. A crash can leave a fork that ends inside
// a page, and a replay writes pages in any order, so a write beyond that page cannot
// be refused. But the file's length is all that shows the damage. Before the length
// changes, an empty file named after the block takes over: the mark.

func (f *forkFiles) markNames() series {
	return series{relation: f.file.Relation, fork: f.number, marks: true}
}

// markAmong returns the first marked block of a run, or -1.
func (f *forkFiles) markAmong(first uint32, count int) int64 {
	i, _ := slices.BinarySearch(f.marked, int64(first))
	if i < len(f.marked) && f.marked[i] < int64(first)+int64(count) && f.store.bytes(uint32(f.marked[i])) < f.size {
		return f.marked[i]
	}
	return -1
}

func (f *forkFiles) loadMarks() error {
	blocks, err := f.folder.lookUp(f.markNames())
	if err != nil {
		return err
	}
	f.marked = nil
	for _, block := range blocks {
		if _, err := os.Stat(f.folder.Path(f.markNames().name(block))); err == nil {
			f.marked = append(f.marked, block)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// shortPiece returns the bytes after the fork's last whole page.
func (f *forkFiles) shortPiece() ([]byte, error) {
	whole := f.store.bytes(f.pages())
	if whole == f.size {
		return nil, nil
	}
	piece := make([]byte, f.size-whole)
	return piece, f.readAt(whole, [][]byte{piece})
}

// markShortPage comes before a write beyond the page that the fork ends in. A piece
// of only zeros is what an interrupted Extend leaves. No log may mention that page,
// and there is nothing to lose, so it gets no mark.
func (f *forkFiles) markShortPage() error {
	block := f.pages()
	piece, err := f.shortPiece()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(piece, func(b byte) bool { return b != 0 }) {
		return nil
	}
	if f.store.layout.isCluster { // PostgreSQL would not heed a mark.
		seg, _ := f.locate(f.store.bytes(block))
		return fmt.Errorf("%w: %s ends %d bytes into block %d, which a later write would hide; write that page first",
			ErrShortFile, seg.Path(), len(piece), block)
	}
	if f.markAmong(block, 1) < 0 {
		mark := f.folder.Handle(f.markNames().name(int64(block)))
		if _, err := mark.Acquire(os.O_RDWR | os.O_CREATE); err != nil {
			return err
		}
		mark.Release()
		mark.CloseIdle()
		f.folder.note(f.markNames(), int64(block))
		f.marked = append(f.marked, int64(block))
	}
	return f.folder.Sync()
}

// unmark removes the marks of the blocks from first to before end, which have just
// been written or lie beyond the fork. What made a mark needless is synced first.
func (f *forkFiles) unmark(first, end uint32) error {
	for {
		i, _ := slices.BinarySearch(f.marked, int64(first))
		if i == len(f.marked) || f.marked[i] >= int64(end) {
			return nil
		}
		if position := f.store.bytes(uint32(f.marked[i])); position < f.size {
			seg, _ := f.locate(position)
			if err := seg.Sync(); err != nil {
				return err
			}
		}
		if err := f.removeFile(f.markNames().name(f.marked[i])); err != nil {
			return err
		}
		f.marked = slices.Delete(f.marked, i, i+1)
	}
}

// unmarkBeyond removes the marks of pages that have been cut off.
func (f *forkFiles) unmarkBeyond() error {
	pageSize := int64(f.store.pageSize)
	return f.unmark(uint32((f.size+pageSize-1)/pageSize), maxPages)
}

// removeFile durably removes a mark or a stray.
func (f *forkFiles) removeFile(name string) error {
	if err := f.folder.Handle(name).Remove(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.folder.Sync()
}
