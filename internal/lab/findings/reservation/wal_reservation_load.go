package reservation

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/findings/reservation/wal"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// walPayload is about the size of the record of a small row's update.
var walPayload = bytes.Repeat([]byte("payload."), 8)

// A walLoad is a log with an appender for each goroutine.
type walLoad struct {
	log       *wal.Log
	appenders []*wal.Appender
}

func newWALLoad(f wal.File, c wal.Config, goroutines int) (*walLoad, error) {
	log, err := wal.New(f, c)
	if err != nil {
		return nil, err
	}
	load := &walLoad{log: log}
	for range goroutines {
		load.appenders = append(load.appenders, log.NewAppender())
	}
	return load, nil
}

// run appends about n records, and checks that the log grew by just as much.
func (c *walLoad) run(n int) (int, error) {
	start := c.log.End()
	done, err := measure.Parallel(len(c.appenders), func(g, n int) (err error) {
		for i := 0; i < n && err == nil; i++ {
			_, err = c.appenders[g].Append(walPayload)
		}
		return err
	})(n)
	grew := c.log.End() - start
	if err == nil && grew != wal.Position(done)*wal.Position(wal.HeaderSize+len(walPayload)) {
		err = fmt.Errorf("%d appends took %d bytes", done, grew)
	}
	return done, err
}

func (c *walLoad) counts() []report.Count {
	var appends, lockWaits, reserveWaits float64
	for _, a := range c.appenders {
		s := a.Stats()
		appends += float64(s.Appends)
		lockWaits += float64(s.LockWaits)
		reserveWaits += float64(s.ReserveWaits)
	}
	return []report.Count{
		{Key: "hottest_lock_share", Value: float64(c.log.HottestLock()) / appends},
		{Key: "lock_waits_per_1k", Value: 1000 * lockWaits / appends},
		{Key: "reserve_waits_per_1k", Value: 1000 * reserveWaits / appends},
	}
}

// A walMemory is a log's file in memory. A log writes its file in order.
type walMemory struct {
	wal.Discard
	bytes.Buffer
}

func (m *walMemory) WriteAt(p []byte, _ int64) (int, error) { return m.Write(p) }

// walReadBack checks that the appenders' records all come back, which a timed run,
// whose file keeps nothing, cannot.
func walReadBack(c wal.Config, goroutines int) error {
	var file walMemory
	load, err := newWALLoad(&file, c, goroutines)
	if err != nil {
		return err
	}
	appended, err := load.run(2000)
	if err = errors.Join(err, load.log.Close()); err != nil {
		return err
	}
	read := 0
	_, err = wal.Scan(&file, func(r wal.Record) error {
		if bytes.Equal(r.Payload, walPayload) {
			read++
		}
		return nil
	})
	if err == nil && read != appended {
		err = fmt.Errorf("%d of %d records came back", read, appended)
	}
	return err
}
