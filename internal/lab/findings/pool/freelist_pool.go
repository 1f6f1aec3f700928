package pool

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/arena"
	"github.com/bufmap/bufmap/internal/frames"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/internal/policy"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/direct"
)

// The writer is woken when the freelist is shorter than the first, and fills it to the second.
const (
	freelistLow  = freelistFrames / 16
	freelistHigh = freelistFrames / 8
)

// A readOnlyPool is a buffer pool in small, made of bufpool's frames, clock and mapper.
// bufpool itself cannot test the claim, since its writer takes only dirty pages. Rules are
// those of package frames.
type readOnlyPool struct {
	disk   freelistDisk
	table  frames.Table
	clock  policy.Policy
	usage  policy.Usage
	mapper *direct.Map[uint32]

	hasWriter   bool
	writerState atomic.Int32
	writer      sync.WaitGroup
}

const (
	writerAsleep = iota
	writerWoken  // and waiting for a core
	writerRunning
)

// fetchCounts are what some fetches did themselves, so the writer's sweeping is not among them.
type fetchCounts struct{ hits, misses, swept int }

func newReadOnlyPool(disk freelistDisk) (*readOnlyPool, error) {
	mapper, err := direct.New[uint32](direct.Config[uint32]{Capacity: freelistFrames})
	if err != nil {
		return nil, err
	}
	memory, err := arena.New[frames.Frame](freelistFrames, freelistFrames, freelistPageSize)
	if err != nil {
		return nil, err
	}
	p := &readOnlyPool{disk: disk, mapper: mapper}
	p.table.Init(memory, p.unmap)
	p.table.SetSize(freelistFrames)
	p.clock = policy.NewClock(freelistFrames, freelistFrames, func(slot mapping.Slot) policy.Status {
		return p.table.At(slot).State().Status()
	})
	p.usage = p.clock.Usage()
	return p, nil
}

func (p *readOnlyPool) close() {
	p.writer.Wait()
	p.clock.Close()
	p.table.Close()
}

// fetch returns the page's frame, pinned.
func (p *readOnlyPool) fetch(n uint32, counts *fetchCounts) *frames.Frame {
	for ; ; runtime.Gosched() { // Another goroutine is bringing the page in, or evicting it.
		if slot, found := p.mapper.Lookup(n); found {
			if f := p.table.At(slot); p.hit(f, n) {
				counts.hits++
				return f
			}
		} else if f := p.victim(counts); p.read(f, n) {
			counts.misses++
			return f
		}
	}
}

// hit pins f, if that holds the page (rules 2 and 7).
func (p *readOnlyPool) hit(f *frames.Frame, n uint32) bool {
	state := f.Pin()
	if !state.Has(frames.Mapped) || f.Key.A != uint64(n) {
		p.table.Unpin(f)
		return false
	}
	if state.Has(frames.Reading) {
		_ = p.table.WaitWhileSet(context.Background(), f, frames.Reading) // Only a context could fail it.
	}
	policy.Touch(&p.usage, f.Slot)
	return true
}

// read fills and pins a claimed frame, unless another has got the page first (rules 4 and 5).
func (p *readOnlyPool) read(f *frames.Frame, n uint32) bool {
	f.Key = key.Words{A: uint64(n)}
	if _, outcome := p.mapper.Insert(n, f.Slot); outcome != mapping.Inserted {
		p.table.Discard(f)
		return false
	}
	p.clock.Admit(f.Slot, policy.Hash(f.Key), policy.Demanded)
	p.table.Publish(f, frames.ReadingPinned)
	copy(p.table.Page(f.Slot), p.disk[n][:])
	return p.table.EndRead(f, frames.Valid)
}

// victim returns a frame that is claimed and unmapped: the freelist's first, or else the clock's.
func (p *readOnlyPool) victim(counts *fetchCounts) *frames.Frame {
	if p.hasWriter {
		p.wakeWriter()
	}
	for {
		if f := p.table.NextEmpty(); f != nil && p.evict(f) {
			return f
		}
		f, passed := p.sweep()
		if counts.swept += passed; f != nil {
			return f
		}
	}
}

// sweep moves the hand to a reusable frame, and evicts its page. It returns nil if that fails.
func (p *readOnlyPool) sweep() (_ *frames.Frame, passed int) {
	slot, passed := p.clock.Next(policy.Clean)
	if slot == mapping.NoSlot || !p.evict(p.table.At(slot)) {
		return nil, passed
	}
	return p.table.At(slot), passed
}

// evict leaves f claimed and unmapped, if it can be claimed (rule 3).
func (p *readOnlyPool) evict(f *frames.Frame) bool {
	old, ok := p.table.Claim(f)
	if ok && old.Has(frames.Mapped) {
		p.unmap(f)
	}
	return ok
}

func (p *readOnlyPool) unmap(f *frames.Frame) {
	p.mapper.Delete(uint32(f.Key.A))
	p.clock.Evict(f.Slot, policy.Hash(f.Key))
}

// wakeWriter starts the writer if the freelist is low. A kernel soon gives a core to a process
// that wakes, but Go lets busy goroutines run on for 10 ms. So a miss makes way for a writer
// that has not begun by the time that the freelist is empty.
func (p *readOnlyPool) wakeWriter() {
	switch free, state := p.table.Free(), p.writerState.Load(); {
	case state == writerAsleep && free < freelistLow && p.writerState.CompareAndSwap(state, writerWoken):
		p.writer.Go(p.fillFreelist)
	case state == writerWoken && free == 0:
		runtime.Gosched()
	}
}

func (p *readOnlyPool) fillFreelist() {
	p.writerState.Store(writerRunning)
	defer p.writerState.Store(writerAsleep)
	for p.table.Free() < freelistHigh {
		if f, _ := p.sweep(); f != nil {
			p.table.Discard(f)
		}
	}
}
