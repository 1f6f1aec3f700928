package wal_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/lab/findings/reservation/wal"
	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

const (
	blocks   = 24
	pageSize = 512
	workers  = 4

	ackFormat = "%d: %v" // a record's end, and its update

	checkpointAck = "checkpoint"
)

var table = mapping.RelFile{Tablespace: smgr.DefaultTablespace, Database: 1, Relation: 1}

func tag(block uint32) mapping.Tag { return mapping.Tag{RelFile: table, Block: block} }

// A page starts with the end of the last record applied to it, and a digest of
// all those records, in which a lost, repeated or misplaced one would show.
type page []byte

func (p page) lsn() wal.Position { return wal.Position(binary.LittleEndian.Uint64(p)) }

func (p page) apply(u update, end wal.Position) {
	binary.LittleEndian.PutUint64(p, uint64(end))
	binary.LittleEndian.PutUint64(p[8:], binary.LittleEndian.Uint64(p[8:])*31+uint64(u.value))
}

func emptyPages() []page {
	pages := make([]page, blocks)
	for block := range pages {
		pages[block] = make(page, pageSize)
	}
	return pages
}

// An update is the payload of a record.
type update struct{ block, value uint32 }

func (u update) encode() []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, u.block), u.value)
}

func decode(b []byte) update {
	return update{binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:])}
}

// An engine is the whole stack.
type engine struct {
	dir     string
	logPath string
	log     *wal.Log
	store   *smgr.Store
	pool    *bufpool.Pool[mapping.Tag]
}

func openEngine(t *testing.T, dir string, r wal.Reservation, frames int) *engine {
	e := &engine{dir: dir, logPath: filepath.Join(dir, "log")}
	var err error
	e.log, _, err = wal.Open(disk.FS{}, e.logPath, wal.Config{Reservation: r, Buffers: 2, BufferSize: 128})
	require.NoError(t, err)
	e.store, err = smgr.Open(smgr.Config{Dir: filepath.Join(dir, "data"), PageSize: pageSize})
	require.NoError(t, err)
	e.pool, err = bufpool.New(bufpool.Config[mapping.Tag]{
		Frames: frames, PageSize: pageSize, Store: e.store, Runs: e.store,
		FlushLog: func(_ context.Context, lsn uint64) error { return e.log.Flush(wal.Position(lsn)) },
	})
	require.NoError(t, err)
	return e
}

func (e *engine) close() error { return errors.Join(e.pool.Close(), e.store.Close(), e.log.Close()) }

// change applies an update under its page's lock, unless the page has it
// already. logged returns the end of the update's record.
func (e *engine) change(ctx context.Context, u update, logged func() (wal.Position, error)) (wal.Position, error) {
	pinned, err := e.pool.Get(ctx, tag(u.block))
	if err != nil {
		return 0, err
	}
	defer pinned.Release()
	pinned.Lock()
	defer pinned.Unlock()
	end, err := logged()
	if p := page(pinned.Bytes()); err == nil && p.lsn() < end {
		p.apply(u, end)
		pinned.MarkDirty(uint64(end))
	}
	return end, err
}

// work updates pages until the process is killed. It commits only now and then,
// so most of the pages that the pool writes have records not yet flushed.
func (e *engine) work(ctx context.Context, child killtest.Child, worker uint64) error {
	rng, appender := rand.New(rand.NewPCG(child.Seed, worker)), e.log.NewAppender()
	for redo := e.log.End(); ; {
		// Each checkpoint is for where the log was at the last, so it leaves some pages.
		if worker == 0 && rng.IntN(4) == 0 {
			next := e.log.End()
			if err := e.checkpoint(ctx, redo); err != nil {
				return err
			}
			child.Ack(checkpointAck)
			redo = next
		}
		u := update{rng.Uint32N(blocks), rng.Uint32()}
		end, err := e.change(ctx, u, func() (wal.Position, error) { return appender.Append(u.encode()) })
		if err != nil {
			return err
		}
		if rng.IntN(8) == 0 {
			if err := e.log.Flush(end); err != nil {
				return err
			}
			child.Ack(ackFormat, end, u)
		}
	}
}

// checkpoint makes the log before some position needless, and then says so in a
// file.
func (e *engine) checkpoint(ctx context.Context, redo wal.Position) error {
	if err := errors.Join(e.log.Flush(redo), e.pool.FlushBefore(ctx, uint64(redo)+1)); err != nil {
		return err
	}
	path := filepath.Join(e.dir, "checkpoint")
	if err := os.WriteFile(path+".new", binary.LittleEndian.AppendUint64(nil, uint64(redo)), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// lastCheckpoint returns the end of the last record that recovery does not need.
func (e *engine) lastCheckpoint(t *testing.T) wal.Position {
	redo, err := os.ReadFile(filepath.Join(e.dir, "checkpoint"))
	require.NoError(t, err)
	return wal.Position(binary.LittleEndian.Uint64(redo))
}

// stored reads every page from its file.
func (e *engine) stored(t *testing.T) []page {
	pages := emptyPages()
	for block := range pages {
		require.NoError(t, e.store.ReadPage(t.Context(), tag(uint32(block)), pages[block]))
	}
	return pages
}

// replay redoes the log from the last checkpoint, and shows visit every update.
func (e *engine) replay(t *testing.T, visit func(update, wal.Position)) {
	file, err := os.Open(e.logPath)
	require.NoError(t, err)
	redo := e.lastCheckpoint(t)
	_, err = wal.Scan(file, func(r wal.Record) error {
		u := decode(r.Payload)
		if visit(u, r.End); r.End <= redo {
			return nil
		}
		_, err := e.change(t.Context(), u, func() (wal.Position, error) { return r.End, nil })
		return err
	})
	require.NoError(t, errors.Join(err, file.Close(), e.pool.Flush(t.Context())))
}

func TestKilledEngineRecovers(t *testing.T) {
	if child, ok := killtest.AsChild(); ok {
		// Either pages are evicted all the time, or only checkpoints write them.
		frames := []int{blocks / 3, 2 * blocks}[child.Seed%2]
		e := openEngine(t, child.Dir, wal.Reservation(child.Seed%3), frames)
		var running sync.WaitGroup
		for w := range uint64(workers) {
			running.Go(func() { panic(e.work(t.Context(), child, w)) })
		}
		running.Wait()
	}

	dir := t.TempDir()
	e := openEngine(t, dir, wal.Spinlock, blocks)
	relation, err := e.store.Relation(table)
	require.NoError(t, err)
	_, err = relation.Extend(smgr.MainFork, blocks)
	require.NoError(t, err)
	require.NoError(t, e.checkpoint(t.Context(), e.log.End()))
	require.NoError(t, e.close())

	var acks []string
	redone := false
	for seed := range uint64(9) {
		acks = append(acks, killtest.Run(t, dir, seed, 16)...)
		e := openEngine(t, dir, wal.Spinlock, blocks)
		crashed := e.stored(t)
		for _, p := range crashed {
			require.LessOrEqual(t, p.lsn(), e.log.End(), "a page was written ahead of its record")
		}

		want, logged := emptyPages(), map[string]bool{}
		e.replay(t, func(u update, end wal.Position) {
			want[u.block].apply(u, end)
			logged[fmt.Sprintf(ackFormat, end, u)] = true
			redone = redone || crashed[u.block].lsn() < end
		})
		for _, ack := range acks {
			require.True(t, ack == checkpointAck || logged[ack], "update %s was acknowledged and lost", ack)
		}
		require.Equal(t, want, e.stored(t))
		require.NoError(t, e.close())
	}
	assert.Contains(t, acks, checkpointAck)
	assert.True(t, redone, "no kill left anything to replay")
}
