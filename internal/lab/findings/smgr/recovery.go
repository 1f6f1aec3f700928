package smgr

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/threadhash"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/chained"
	"github.com/bufmap/bufmap/mapping/robinhood"
	"github.com/bufmap/bufmap/smgr"
)

// The thread replayed single-row inserts into a hash-partitioned table with a
// primary key, and ended with 2,032 relations open.
const (
	recoveryPartitions = 1000
	recoveryCatalogs   = 32
	recoveryRelations  = 2*recoveryPartitions + recoveryCatalogs
	recoveryDatabase   = 5
	// A partition takes five numbers: its heap has the first, its index the fourth.
	recoveryFirstHeap, recoveryStride, recoveryIndexOffset = 16391, 5, 3
	recoveryFirstCatalog                                   = 2600

	recoveryInserts   = 1 << 15
	recoveryPageSize  = 8192
	recoveryTupleSize = 32
	// The table is a small part of a record's cost, so telling the contestants
	// apart takes this many times the usual rounds.
	recoveryMoreRounds = 4
)

type recoveryTable = mapping.Mapper[key]

// recoveryCase races three tables of open relations inside a replay of that log
// through smgr and the pool. It returns the time for each record with chained,
// robinhood, and robinhood with the patch's cheaper hash, in that order.
//
// The contestants share one pool, so that they differ in nothing but the table.
// As in the thread, the pool holds every page and no checkpoint is timed.
func recoveryCase(l *findings.Lab) (timings []measure.Timing, err error) {
	chains, err1 := chained.New(chained.Config[key]{Capacity: Capacity, Hash: hashfn.PG[key]})
	open, err2 := robinhood.New(robinhood.Config[key]{Capacity: Capacity, Hash: hashfn.PG[key]})
	patched, err3 := robinhood.New(robinhood.Config[key]{Capacity: Capacity, Hash: threadhash.RotateXor[key]})
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}

	r := &recoveryRig{lab: l, log: recoveryLog(l.Seed)}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.open(); err != nil {
		return nil, err
	}
	first, err1 := r.entrant("chained, hash_bytes", chains, 124.49)
	second, err2 := r.entrant("robinhood, hash_bytes", open, 117.685)
	third, err3 := r.entrant("robinhood, rotate-xor", patched, 113.375)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	defer func(rounds int) { l.Timing.Rounds = rounds }(l.Timing.Rounds)
	l.Timing.Rounds *= recoveryMoreRounds
	if timings, err = l.Race("recovery through smgr and the pool", first, second, third); err != nil {
		return timings, err
	}
	return timings, r.check()
}

// recoveryPage is the one page of a relation that the log changes. Inserts go to
// the last page of a heap and of its index, so each has one that is hot.
func recoveryPage(relation uint32) mapping.Tag {
	return mapping.Tag{RelFile: mapping.RelFile{Tablespace: smgr.DefaultTablespace, Database: recoveryDatabase, Relation: relation}}
}

// recoveryPages lists the catalogs' pages, then each partition's heap and index.
func recoveryPages() []mapping.Tag {
	var pages []mapping.Tag
	for i := range uint32(recoveryCatalogs) {
		pages = append(pages, recoveryPage(recoveryFirstCatalog+i))
	}
	for i := range uint32(recoveryPartitions) {
		heap := recoveryFirstHeap + i*recoveryStride
		pages = append(pages, recoveryPage(heap), recoveryPage(heap+recoveryIndexOffset))
	}
	return pages
}

// recoveryLog gives each insert a heap record and an index record, in a random
// partition.
func recoveryLog(seed uint64) []mapping.Tag {
	rng, partitions := rand.New(rand.NewPCG(seed, 0)), recoveryPages()[recoveryCatalogs:]
	log := make([]mapping.Tag, 0, 2*recoveryInserts)
	for range recoveryInserts {
		log = append(log, partitions[2*rng.IntN(recoveryPartitions):][:2]...)
	}
	return log
}

// A recoveryRig is a pool, and a store of the same relations for each table.
type recoveryRig struct {
	lab    *findings.Lab
	log    []mapping.Tag
	dir    string
	stores []*smgr.Store
	pool   *bufpool.Pool[mapping.Tag]
	// lsn counts the records replayed, by all contestants.
	lsn uint64
}

func (r *recoveryRig) open() (err error) {
	if r.dir, err = os.MkdirTemp("", "bufmap-recovery"); err != nil {
		return err
	}
	// Only the first touch of a page reads, so few descriptors are needed.
	store, err := r.store(smgr.Config{ReadOnly: true, MaxOpenFiles: 16})
	if err != nil {
		return err
	}
	r.pool, err = bufpool.New(bufpool.Config[mapping.Tag]{
		Frames: 2 * recoveryRelations, PageSize: recoveryPageSize, Store: store, NoBackgroundWriter: true,
	})
	return err
}

// store opens a store in a folder of its own, with the files as the crashed server
// left them. They are made directly, since a store would spend seconds on syncing them.
func (r *recoveryRig) store(c smgr.Config) (*smgr.Store, error) {
	c.Dir, c.PageSize = r.storeDir(len(r.stores)), recoveryPageSize
	database := filepath.Join(c.Dir, "base", strconv.Itoa(recoveryDatabase))
	if err := os.MkdirAll(database, 0o700); err != nil {
		return nil, err
	}
	for _, page := range recoveryPages() {
		f, err := os.Create(filepath.Join(database, strconv.Itoa(int(page.Relation))))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(f.Truncate(recoveryPageSize), f.Close()); err != nil {
			return nil, err
		}
	}
	s, err := smgr.Open(c)
	if err == nil {
		r.stores = append(r.stores, s)
	}
	return s, err
}

func (r *recoveryRig) storeDir(i int) string { return filepath.Join(r.dir, strconv.Itoa(i)) }

// entrant opens every relation in a new store over table, by replaying one
// record for each.
func (r *recoveryRig) entrant(name string, table recoveryTable, published float64) (findings.Entrant, error) {
	// Only a writing store remembers a fork's size, as PostgreSQL does in recovery.
	store, err := r.store(smgr.Config{Mapper: table})
	if err != nil {
		return findings.Entrant{}, err
	}
	for _, page := range recoveryPages() {
		if err := r.redo(store, page); err != nil {
			return findings.Entrant{}, err
		}
	}
	next := 0
	run := func(n int) (int, error) {
		for range n {
			if err := r.redo(store, r.log[next]); err != nil {
				return 0, err
			}
			if next++; next == len(r.log) {
				next = 0
			}
		}
		return n, nil
	}
	counts := func() []report.Count {
		stats, _ := mapping.StatsOf(table)
		return []report.Count{
			{Key: "relations", Value: float64(stats.Members)},
			{Key: "buckets", Value: float64(stats.Size)},
			{Key: "avg_chain", Value: float64(stats.TotalChain) / float64(stats.Members)},
		}
	}
	return findings.Entrant{Contestant: measure.Contestant{Name: name, Run: run}, Published: findings.Seconds(published), Counts: counts}, nil
}

// A page starts with its LSN and the number of records applied to it.
const recoveryCountAt, recoveryHeaderSize = 8, 32

// redo does for one record what recovery does: it opens the relation, checks
// that the block exists, and adds a tuple to the page under its lock.
func (r *recoveryRig) redo(store *smgr.Store, tag mapping.Tag) error {
	relation, err := store.Relation(tag.RelFile)
	if err != nil {
		return err
	}
	if size, err := relation.Size(tag.Fork); err != nil {
		return err
	} else if tag.Block >= size {
		return fmt.Errorf("the log names %+v, but the relation has %d pages", tag, size)
	}
	page, err := r.pool.Get(r.lab.Ctx, tag)
	if err != nil {
		return err
	}
	const tuples = (recoveryPageSize - recoveryHeaderSize) / recoveryTupleSize
	r.lsn++
	page.Lock()
	b := page.Bytes()
	count := binary.LittleEndian.Uint64(b[recoveryCountAt:])
	binary.LittleEndian.PutUint64(b[recoveryHeaderSize+count%tuples*recoveryTupleSize:], r.lsn)
	binary.LittleEndian.PutUint64(b[recoveryCountAt:], count+1)
	binary.LittleEndian.PutUint64(b, r.lsn)
	page.MarkDirty(r.lsn)
	page.Unlock()
	page.Release()
	return nil
}

// check makes sure that every record is on a page, and that no I/O was timed.
func (r *recoveryRig) check() error {
	var applied uint64
	for _, tag := range recoveryPages() {
		page, err := r.pool.Get(r.lab.Ctx, tag)
		if err != nil {
			return err
		}
		page.RLock()
		applied += binary.LittleEndian.Uint64(page.Bytes()[recoveryCountAt:])
		page.RUnlock()
		page.Release()
	}
	if reads := r.pool.Stats().Misses; applied != r.lsn || reads != recoveryRelations {
		return fmt.Errorf("recovery applied %d of %d records, and read %d pages for %d", applied, r.lsn, reads, recoveryRelations)
	}
	return nil
}

// close discards the changes, as the thread's runs did by stopping the server
// before its checkpoint.
func (r *recoveryRig) close() (err error) {
	if r.pool != nil {
		everything := func(mapping.Tag) bool { return true }
		err = errors.Join(r.pool.DropFunc(context.WithoutCancel(r.lab.Ctx), everything), r.pool.Close())
	}
	for i, s := range r.stores {
		// The files go first, or Close would sync each one that has been sized.
		err = errors.Join(err, os.RemoveAll(filepath.Join(r.storeDir(i), "base")))
		if closeErr := s.Close(); !errors.Is(closeErr, fs.ErrNotExist) {
			err = errors.Join(err, closeErr)
		}
	}
	return errors.Join(err, os.RemoveAll(r.dir))
}
