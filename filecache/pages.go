package filecache

import (
	"context"
	"errors"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/mapping/direct"
)

// pages is a buffer pool that never reads for itself (rule 3).
type pages struct {
	pool             *bufpool.Pool[uint64]
	table            *direct.Map[uint64] // the pool's
	frames, pageSize int
}

func newPages(frames, pageSize int) (pages, error) {
	table, err := direct.New(direct.Config[uint64]{Capacity: frames})
	if err != nil {
		return pages{}, err
	}
	pool, err := bufpool.New(bufpool.Config[uint64]{
		Frames: frames, PageSize: pageSize, Store: noStore{}, Mapper: table, NoBackgroundWriter: true,
	})
	return pages{pool, table, frames, pageSize}, err
}

// has reports whether the pool has a page. The policy does not count this as a use.
func (ps *pages) has(key uint64) bool {
	_, found := ps.table.Lookup(key)
	return found
}

// put gives the pool the pages in data, whose keys count up from first.
func (ps *pages) put(first uint64, data []byte) {
	for key := first; len(data) > 0; key, data = key+1, data[ps.pageSize:] {
		if !ps.has(key) {
			// This fails if readers are in every frame, and the page then goes uncached.
			_ = ps.pool.Put(context.Background(), key, data[:ps.pageSize])
		}
	}
}

// noStore is the store of a pool that has only clean pages, and gets them by Put.
type noStore struct{}

func (noStore) ReadPage(context.Context, uint64, []byte) error  { return errors.ErrUnsupported }
func (noStore) WritePage(context.Context, uint64, []byte) error { return errors.ErrUnsupported }
func (noStore) Sync(context.Context) error                      { return nil }
