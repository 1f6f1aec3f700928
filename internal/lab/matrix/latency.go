package matrix

import (
	"runtime"
	"slices"
	"time"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A Latency is the tail of the times of single operations. Each time includes one
// reading of the clock.
type Latency struct{ P99, Max time.Duration }

// Latency plays one whole pass, and times each operation of it.
func (p *Player[K]) Latency() (Latency, error) {
	parts := p.cell.Script.Parts
	times := make([][]time.Duration, len(parts))
	for part, ops := range parts {
		times[part] = make([]time.Duration, 0, len(ops))
	}
	if p.cell.Script.Ending != Loop {
		if err := p.restart(); err != nil {
			return Latency{}, err
		}
	}
	runtime.GC() // Otherwise another table's garbage could start a collection on this one's clock.
	_, err := p.together(func(part, _ int) (err error) {
		defer Recover(&err)
		ops, at := parts[part], int(p.cursors[part])
		if times[part], err = p.timeEach(times[part], ops[at:]); err == nil {
			times[part], err = p.timeEach(times[part], ops[:at])
		}
		return err
	}, 1)
	if err != nil {
		return Latency{}, err
	}
	all := slices.Concat(times...)
	slices.Sort(all)
	return Latency{P99: all[len(all)-1-len(all)/100], Max: all[len(all)-1]}, nil
}

// timeEach plays the operations, and appends the time of each.
func (p *Player[K]) timeEach(times []time.Duration, ops []Op[K]) ([]time.Duration, error) {
	var took [pieceOps]time.Duration // A store to fresh memory could fault on the clock.
	for piece := range slices.Chunk(ops, pieceOps) {
		if err := p.ctx.Err(); err != nil {
			return nil, err
		}
		before := measure.Now()
		for i := range piece {
			if _, err := p.play(piece[i : i+1]); err != nil {
				return nil, err
			}
			after := measure.Now()
			took[i], before = after-before, after
		}
		times = append(times, took[:len(piece)]...)
	}
	return times, nil
}
