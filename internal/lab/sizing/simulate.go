package sizing

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/bufmap/bufmap/internal/lab/replay"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/trace"
	"github.com/bufmap/bufmap/internal/memlimit"
)

// simulate plays the trace for each policy at each size, on all cores. The profile
// has LRU's misses already, so that is played only for the sake of the relations.
func (in *inspection) simulate(ctx context.Context, t *replay.Trace, progress func(float64)) error {
	if err := t.Check(slices.Max(in.sizes)); err != nil {
		return err
	}
	poolBytes := t.PoolBytes(slices.Max(in.sizes))
	relations, relationOf := countReferences(t.Trace, in.from)

	pools := make([]report.Pool, 0, len(in.policies)*len(in.sizes))
	for _, policy := range in.policies {
		for i, frames := range in.sizes {
			pools = append(pools, report.Pool{Policy: policy.Name, Frames: frames, Misses: in.profile.Misses(frames)})
			j := job{replay.Count{Policy: policy, Frames: frames, From: in.from}, &pools[len(pools)-1].Misses}
			if policy.Name == in.lead.Name && i == slices.Index(in.sizes, in.middleSize()) {
				j.Missed = func(page uint32) { relations[relationOf[page]].Misses++ }
			}
			if policy.Name != replay.LRU || j.Missed != nil {
				in.jobs = append(in.jobs, j)
			}
		}
	}
	jobs := make(chan job, len(in.jobs))
	for _, j := range in.jobs {
		jobs <- j
	}
	close(jobs)

	played := meter(float64(len(jobs))*float64(len(t.Refs)), progress)
	var group sync.WaitGroup
	for range workersFor(t, poolBytes) {
		group.Go(func() {
			for j := range jobs {
				if ctx.Err() != nil {
					return
				}
				j.Played = played
				*j.result, _ = j.Misses(ctx, t) // Only the context can fail it.
				if poolBytes > worthCollecting {
					runtime.GC()
				}
			}
		})
	}
	if group.Wait(); ctx.Err() != nil {
		return ctx.Err()
	}
	in.report.Policies = pools
	in.noteHottest(relations)
	return nil
}

// missesOf has the postgres policy of another server simulated too, at every size. The
// function that it returns is for use after simulate.
func (in *inspection) missesOf(s replay.Server) func(report.Pool) int64 {
	misses := make([]int64, len(in.sizes))
	for i, frames := range in.sizes {
		in.jobs = append(in.jobs, job{replay.Count{Policy: s.Policy(), Frames: frames, From: in.from}, &misses[i]})
	}
	return func(p report.Pool) int64 { return misses[slices.Index(in.sizes, p.Frames)] }
}

// A job is one pool to play.
type job struct {
	replay.Count
	result *int64
}

// worthCollecting is the size of a pool that is freed at once. Left to its own pace
// the collector would let dead pools take as much memory as the trace does.
const worthCollecting = 16 << 20

// workersFor returns how many pools may play at once: one a core, but on a large
// machine not so many that they outweigh the trace.
func workersFor(t *replay.Trace, poolBytes uint64) int {
	const ample = 1 << 30
	room := max(ample, t.Bytes()/2)
	if limit, known := memlimit.Limit(); known {
		room = min(room, (limit-min(limit, t.Bytes()))/2)
	}
	return int(max(1, min(uint64(runtime.GOMAXPROCS(0)), room/poolBytes)))
}

// meter turns events played, on any goroutine, into a share of the total.
func meter(total float64, progress func(float64)) func(events int) {
	var (
		mu   sync.Mutex
		done float64
	)
	return func(events int) {
		mu.Lock()
		defer mu.Unlock()
		done += float64(events)
		progress(done / total)
	}
}

// countReferences returns the relations with no misses yet, and each page's index among them.
func countReferences(t *trace.Trace, from int) ([]trace.Relation, []uint32) {
	files, fileOf := replay.Files(t)
	relations := make([]trace.Relation, len(files))
	for i, file := range files {
		relations[i].Name = t.RelationName(file)
	}
	for at := from; at < len(t.Refs); at++ {
		if t.Kind(at).IsReference() {
			relations[fileOf[t.Refs[at]]].References++
		}
	}
	return relations, fileOf
}

// noteHottest reports the first few relations by references and the first few by
// misses, in order of references.
func (in *inspection) noteHottest(relations []trace.Relation) {
	const few = 10
	hot := report.Hot{Pool: report.Pool{Policy: in.lead.Name, Frames: in.middleSize()}}
	slices.SortStableFunc(relations, func(a, b trace.Relation) int { return cmp.Compare(b.References, a.References) })
	byMisses := make([]int, len(relations))
	for i := range byMisses {
		byMisses[i] = i
	}
	slices.SortStableFunc(byMisses, func(a, b int) int { return cmp.Compare(relations[b].Misses, relations[a].Misses) })
	for i, r := range relations {
		hot.Misses += r.Misses
		if r.References > 0 && (i < few || slices.Contains(byMisses[:few], i)) {
			hot.Relations = append(hot.Relations, report.Relation(r))
		}
	}
	in.report.Hot = hot
}
