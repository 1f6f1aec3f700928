package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lwlock"
)

// change locks a page, and calls work while it has it.
func change(ctx context.Context, pool *bufpool.Pool[uint64], n uint64, work func()) error {
	page, err := pool.Get(ctx, n)
	if err != nil {
		return err
	}
	page.Lock()
	work()
	page.MarkDirty(0)
	page.Unlock()
	page.Release()
	return nil
}

// repeating returns a contestant that makes one call at a time.
func repeating(name string, call func() error) measure.Contestant {
	return measure.Contestant{Name: name, Run: func(n int) (done int, err error) {
		for ; done < n && err == nil; done++ {
			err = call()
		}
		return done, err
	}}
}

// flushes times the change and the flush of ten pages, in a small pool and a large one.
func flushes(b *bench) (err error) {
	const changed = 10
	sizes := []int{min(4096, b.sizes[0]*3), b.sizes[len(b.sizes)-1]}
	var field []measure.Contestant
	for _, frames := range sizes {
		pool := must(bufpool.New(bufpool.Config[uint64]{Frames: frames, PageSize: 64, Store: numberedPages{}}))
		defer func() { err = errors.Join(err, pool.Close()) }()
		for n := range uint64(frames) {
			if err := change(b.ctx, pool, n, func() {}); err != nil {
				return err
			}
		}
		for _, flush := range []func(context.Context) error{pool.Flush, func(ctx context.Context) error { return pool.FlushBefore(ctx, 1) }} {
			name := fmt.Sprintf("%s, %d frames", []string{"Flush", "FlushBefore"}[len(field)%2], frames)
			field = append(field, repeating(name, func() (err error) {
				for i := 0; i < changed && err == nil; i++ {
					err = change(b.ctx, pool, uint64(i*frames/changed), func() {})
				}
				return errors.Join(err, flush(b.ctx))
			}))
		}
		if err := pool.Flush(b.ctx); err != nil {
			return err
		}
	}
	g, err := b.grid("change and flush, by pages", []int{changed}, func(int) ([]measure.Contestant, error) { return field, nil })
	if err == nil {
		g.over(field[2].Name, field[0].Name)
		g.over(field[3].Name, field[1].Name)
	}
	return err
}

// besideReaders times a writer that holds a page for 20 µs at a time, while so many
// goroutines read it without a pause.
func besideReaders(b *bench) error {
	const readers = 16
	pool := must(bufpool.New(bufpool.Config[uint64]{Frames: 16, PageSize: hitPageSize, Store: numberedPages{}}))
	var mutex sync.RWMutex
	var lock lwlock.RWLock
	plain := make([]byte, hitPageSize)
	look := func(page []byte) error {
		var copied [1024]byte
		copy(copied[:], page)
		return checkStamp(copied[:], 0, nil)
	}
	work := func() {
		for start, now := time.Now(), time.Now(); now.Sub(start) < 20*time.Microsecond; {
			now = time.Now()
		}
	}
	changePage := func() error { return change(b.ctx, pool, 0, work) }
	contestant := func(name string, read, write func() error) measure.Contestant {
		var spent time.Duration
		return measure.Contestant{Name: name, Clock: func() time.Duration { return spent }, Run: func(n int) (int, error) {
			var stop atomic.Bool
			var running, ended sync.WaitGroup
			errs := make([]error, readers)
			running.Add(readers)
			for i := range errs {
				ended.Go(func() {
					running.Done()
					for !stop.Load() && errs[i] == nil {
						errs[i] = read()
					}
				})
			}
			running.Wait()
			start := time.Now()
			done, err := repeating(name, write).Run(n)
			spent += time.Since(start)
			stop.Store(true)
			ended.Wait()
			return done, errors.Join(err, errors.Join(errs...))
		}}
	}
	field := []measure.Contestant{
		contestant("sync.RWMutex", func() error { mutex.RLock(); defer mutex.RUnlock(); return look(plain) },
			func() error { mutex.Lock(); defer mutex.Unlock(); work(); return nil }),
		contestant("lwlock", func() error { lock.RLock(); defer lock.RUnlock(); return look(plain) },
			func() error { lock.Lock(); defer lock.Unlock(); work(); return nil }),
		contestant(viewName, func() error { return pool.View(b.ctx, 0, look) }, changePage),
		contestant(getName, func() error {
			page, err := pool.Get(b.ctx, 0)
			if err != nil {
				return err
			}
			defer page.Release()
			page.RLock()
			defer page.RUnlock()
			return look(page.Bytes())
		}, changePage),
	}
	g, err := b.grid("a write beside busy readers, by readers", []int{readers}, func(int) ([]measure.Contestant, error) { return field, nil })
	for i := 1; i < len(field) && err == nil; i++ {
		g.over(field[0].Name, field[i].Name)
	}
	return errors.Join(err, pool.Close())
}
