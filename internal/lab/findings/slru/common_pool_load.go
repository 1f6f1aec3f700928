package slru

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/findings/slru/clog"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// A commonPoolLog is one of PostgreSQL's seven SLRUs.
type commonPoolLog int

const (
	commonPoolXact commonPoolLog = iota
	commonPoolCommitTimes
	commonPoolSubtrans
	commonPoolNotify
	commonPoolSerial
	commonPoolOffsets
	commonPoolMembers
	commonPoolLogs
)

// commonPoolShares are the buffers of each log, in the ratios that the thread
// quotes. Logs that a workload leaves idle keep their share, which a common pool
// would give to the others.
var commonPoolShares = [commonPoolLogs]int{
	commonPoolXact: 64, commonPoolCommitTimes: 64, commonPoolSubtrans: 32, commonPoolNotify: 16,
	commonPoolSerial: 16, commonPoolOffsets: 16, commonPoolMembers: 32,
}

func commonPoolBuffers(scale int) (buffers int) {
	for _, share := range commonPoolShares {
		buffers += scale * share
	}
	return buffers
}

type commonPoolKey struct {
	log  commonPoolLog
	page int64
}

// A commonPoolLoad lists the pages that transaction n reads. The last page of
// each log is written too, but no policy would evict it, so that is left out.
type commonPoolLoad struct {
	name string
	// idle is the number of logs that it never reads.
	idle  int
	pages func(dst []commonPoolKey, n int64, rng *rand.Rand) []commonPoolKey
}

var commonPoolLoads = []commonPoolLoad{
	{"subtransactions", 5, func(dst []commonPoolKey, n int64, rng *rand.Rand) []commonPoolKey {
		xid := n - rng.Int64N(subtransWindow)
		return append(dst,
			commonPoolKey{commonPoolSubtrans, xid / wordsPerPage},
			commonPoolKey{commonPoolXact, clog.XID(xid).Page()})
	}},
	{"multixacts", 4, func(dst []commonPoolKey, n int64, rng *rand.Rand) []commonPoolKey {
		multi := n - rng.Int64N(multixactWindow)
		return append(dst,
			commonPoolKey{commonPoolOffsets, multi / wordsPerPage},
			commonPoolKey{commonPoolMembers, multi * multixactMembers / membersPerPage},
			commonPoolKey{commonPoolXact, clog.XID(multi * multixactMembers).Page()})
	}},
	// The best case for fixed ratios: each log's pages, and the references to
	// them, are in proportion to its share.
	{"matching the ratios", 0, func(dst []commonPoolKey, _ int64, rng *rand.Rand) []commonPoolKey {
		const scale = 3
		page, log := rng.IntN(commonPoolBuffers(scale)), commonPoolXact
		for ; page >= scale*commonPoolShares[log]; log++ {
			page -= scale * commonPoolShares[log]
		}
		return append(dst, commonPoolKey{log, int64(page)})
	}},
}

// run returns each side's misses in a thousand transactions, after as many
// transactions again to warm up.
func (w commonPoolLoad) run(ctx context.Context, scale, transactions int, seed uint64) (split, common float64, err error) {
	pool, err := bufpool.New(bufpool.Config[commonPoolKey]{
		Frames: commonPoolBuffers(scale), Store: commonPoolStore{}, NoBackgroundWriter: true, Policy: bufpool.Clock,
	})
	if err != nil {
		return 0, 0, err
	}
	err = withRig(func(r *rig) error {
		sides := commonPoolSides{pool: pool}
		if err := sides.openLogs(r, scale); err != nil {
			return err
		}
		rng := rand.New(rand.NewPCG(seed, 0))
		var keys []commonPoolKey
		var warmSplit, warmCommon float64
		for n := range 2 * transactions {
			if n == transactions {
				warmSplit, warmCommon = sides.misses()
			}
			keys = w.pages(keys[:0], int64(multixactWindow+n), rng)
			if err := errors.Join(sides.read(ctx, keys), ctx.Err()); err != nil {
				return err
			}
		}
		split, common = sides.misses()
		thousands := float64(transactions) / 1000
		split, common = (split-warmSplit)/thousands, (common-warmCommon)/thousands
		return nil
	})
	return split, common, errors.Join(err, pool.Close())
}

type commonPoolSides struct {
	logs [commonPoolLogs]*slrucore.Cache
	pool *bufpool.Pool[commonPoolKey]
}

// openLogs opens logs without files, whose pages all read as zeros. Only the
// number of reads matters here.
func (s *commonPoolSides) openLogs(r *rig, scale int) (err error) {
	for log, share := range commonPoolShares {
		config := slrucore.Config{Dir: r.dir, Buffers: scale * share, ReadOnly: true, Recovery: true}
		if s.logs[log], err = r.open(config); err != nil {
			return err
		}
	}
	return nil
}

func (s *commonPoolSides) read(ctx context.Context, keys []commonPoolKey) error {
	for _, key := range keys {
		if err := s.logs[key.log].View(key.page, func([]byte) {}); err != nil {
			return err
		}
		page, err := s.pool.Get(ctx, key)
		if err != nil {
			return err
		}
		page.RLock()
		got := commonPoolKey{commonPoolLog(wordAt(page.Bytes(), 0)), int64(wordAt(page.Bytes(), 1))}
		page.RUnlock()
		page.Release()
		if got != key {
			return fmt.Errorf("the common pool gave page %v for %v", got, key)
		}
	}
	return nil
}

func (s *commonPoolSides) misses() (split, common float64) {
	for _, log := range s.logs {
		split += float64(log.Stats().Reads)
	}
	return split, float64(s.pool.Stats().Misses)
}

// A commonPoolStore has pages that start with their own key.
type commonPoolStore struct{}

func (commonPoolStore) ReadPage(_ context.Context, key commonPoolKey, page []byte) error {
	setWord(page, 0, uint32(key.log))
	setWord(page, 1, uint32(key.page))
	return nil
}

func (commonPoolStore) WritePage(_ context.Context, key commonPoolKey, _ []byte) error {
	return fmt.Errorf("the common pool wrote page %v, which nobody changed", key)
}

func (commonPoolStore) Sync(context.Context) error { return nil }
