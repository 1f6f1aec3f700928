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
// changes, an empty file named after the block takes over: the marker file.

func (f *forkFiles) markerNames() series {
	return series{relation: f.file.Relation, fork: f.number, markers: true}
}

// markerAmong returns the first block of a run that has a marker, or -1.
func (f *forkFiles) markerAmong(first uint32, count int) int64 {
	i, _ := slices.BinarySearch(f.shortBlocks, int64(first))
	if i < len(f.shortBlocks) && f.shortBlocks[i] < int64(first)+int64(count) && f.store.bytes(uint32(f.shortBlocks[i])) < f.size {
		return f.shortBlocks[i]
	}
	return -1
}

func (f *forkFiles) loadMarkers() error {
	blocks, err := f.folder.lookUp(f.markerNames())
	if err != nil {
		return err
	}
	f.shortBlocks = nil
	for _, block := range blocks {
		if _, err := os.Stat(f.folder.Path(f.markerNames().name(block))); err == nil {
			f.shortBlocks = append(f.shortBlocks, block)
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

// addMarker comes before a write beyond the page that the fork ends in. A piece
// of only zeros is what an interrupted Extend leaves. No log may mention that page,
// and there is nothing to lose, so it gets no marker.
func (f *forkFiles) addMarker() error {
	block := f.pages()
	piece, err := f.shortPiece()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(piece, func(b byte) bool { return b != 0 }) {
		return nil
	}
	if f.store.layout.isCluster { // PostgreSQL would not heed a marker.
		seg, _ := f.locate(f.store.bytes(block))
		return fmt.Errorf("%w: %s ends %d bytes into block %d, which a later write would hide; write that page first",
			ErrShortFile, seg.Path(), len(piece), block)
	}
	if f.markerAmong(block, 1) < 0 {
		marker := f.folder.Handle(f.markerNames().name(int64(block)))
		if _, err := marker.AcquireToChange(os.O_CREATE); err != nil {
			return err
		}
		marker.Release()
		marker.CloseIdle()
		f.folder.note(f.markerNames(), int64(block))
		f.shortBlocks = append(f.shortBlocks, int64(block))
	}
	return f.folder.Sync()
}

// removeMarkers removes the markers of the blocks from first to before end, which have
// just been written or lie beyond the fork. What made a marker needless is synced first.
func (f *forkFiles) removeMarkers(first, end uint32) error {
	for {
		i, _ := slices.BinarySearch(f.shortBlocks, int64(first))
		if i == len(f.shortBlocks) || f.shortBlocks[i] >= int64(end) {
			return nil
		}
		if position := f.store.bytes(uint32(f.shortBlocks[i])); position < f.size {
			seg, _ := f.locate(position)
			if err := seg.Sync(); err != nil {
				return err
			}
		}
		if err := f.removeFile(f.markerNames().name(f.shortBlocks[i])); err != nil {
			return err
		}
		f.shortBlocks = slices.Delete(f.shortBlocks, i, i+1)
	}
}

// removeMarkersBeyond removes the markers of pages that have been cut off.
func (f *forkFiles) removeMarkersBeyond() error {
	pageSize := int64(f.store.pageSize)
	return f.removeMarkers(uint32((f.size+pageSize-1)/pageSize), maxPages)
}

// removeFile durably removes a marker or a stray.
func (f *forkFiles) removeFile(name string) error {
	if err := f.folder.Handle(name).Remove(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.folder.Sync()
}
