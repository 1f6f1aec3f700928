package filecache

import (
	"context"
	"errors"
	"runtime"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/mapping/direct"
)

// pages is a buffer pool that never reads for itself (rule 3).
type pages struct {
	pool             *bufpool.Pool[uint64]
	table            *direct.Map[uint64] // the pool's
	frames, pageSize int
}

func newPages(frames, pageSize int) (*pages, error) {
	table, err := direct.New(direct.Config[uint64]{Capacity: frames})
	if err != nil {
		return nil, err
	}
	pool, err := bufpool.New(bufpool.Config[uint64]{
		Frames: frames, PageSize: pageSize, Store: deliveries{}, Mapper: table, NoBackgroundWriter: true,
	})
	return &pages{pool, table, frames, pageSize}, err
}

// ended makes a fetch serve a hit, and do nothing at all about a miss.
var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// copy fills p from a page, starting at skip, or reports that the pool lacks it.
func (ps *pages) copy(p []byte, key uint64, skip int) bool {
	return ps.pool.View(ended, key, func(page []byte) error {
		copy(p, page[skip:])
		return nil
	}) == nil
}

// has reports whether the pool has a page. That counts as no use of it.
func (ps *pages) has(key uint64) bool {
	_, found := ps.table.Lookup(key)
	return found
}

// put gives the pool the pages in data, whose keys count up from first. The last
// may be short.
func (ps *pages) put(first uint64, data []byte) {
	d := &delivery{Context: context.Background()}
	for key := first; len(data) > 0; key++ {
		n := min(len(data), ps.pageSize)
		d.page, data = data[:n], data[n:]
		if ps.has(key) {
			continue
		}
		// This fails if readers are in every frame, and the page then goes uncached.
		if page, err := ps.pool.Get(d, key); err == nil {
			page.Release()
		}
	}
}

// drop frees the frames of the keys from one up to another. It looks at each key,
// or at each frame if those are fewer.
func (ps *pages) drop(from, to uint64) {
	// The only error is that the pool is closed.
	ctx := context.Background()
	if to-from > uint64(ps.frames) {
		_ = ps.pool.DropFunc(ctx, func(key uint64) bool { return from <= key && key < to })
		return
	}
	for key := from; key < to; key++ {
		_ = ps.pool.Drop(ctx, key)
	}
}

func (ps *pages) hits() int64 { return ps.pool.Stats().Hits }

// close outwaits the readers that are in the middle of a copy. Nothing else can
// fail it, since no page is ever dirty.
func (ps *pages) close() {
	for errors.Is(ps.pool.Close(), bufpool.ErrLeakedPins) {
		runtime.Gosched()
	}
}

// A delivery is a context that carries a page through the pool to its store.
type delivery struct {
	context.Context
	page []byte
}

func (d *delivery) Value(key any) any {
	if key == (deliveries{}) {
		return d
	}
	return nil
}

// deliveries is the pool's store.
type deliveries struct{}

func (deliveries) ReadPage(ctx context.Context, _ uint64, page []byte) error {
	d, ok := ctx.Value(deliveries{}).(*delivery)
	if !ok {
		return errors.ErrUnsupported
	}
	copy(page, d.page)
	return nil
}

func (deliveries) WritePage(context.Context, uint64, []byte) error { return errors.ErrUnsupported }
func (deliveries) Sync(context.Context) error                      { return nil }
