package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

type opKind uint8

const (
	opLookup opKind = iota
	opInsert
	opDelete
	opVerify
)

// An op is one step of a random sequence.
type op[K comparable] struct {
	kind opKind
	key  K
	slot mapping.Slot
}

func (o op[K]) String() string {
	switch o.kind {
	case opLookup:
		return fmt.Sprintf("Lookup(%+v)", o.key)
	case opInsert:
		return fmt.Sprintf("Insert(%+v, %d)", o.key, o.slot)
	case opDelete:
		return fmt.Sprintf("Delete(%+v)", o.key)
	}
	return "Lookup of each entry, Len and All"
}

// randomOperations has a run over few keys, which meet often, and one over many.
func randomOperations[K comparable](t *trial[K]) error {
	for _, n := range []int{smallCapacity + 8, t.size(512)} {
		capacity := 1 + t.rng.IntN(n)
		ops := randomOps(t, t.keys(n), max(t.size(8000), 8*n))
		if ran, err := replay(t, capacity, ops); err != nil {
			ops, err = shrink(t, capacity, ops[:ran], err)
			return fmt.Errorf("seed %d, capacity %d, %d operations:\n%s%w", t.seed, capacity, len(ops), listing(ops), err)
		}
	}
	return nil
}

// randomOps fills and drains the mapper by turns, since an even mix would keep
// it half full.
func randomOps[K comparable](t *trial[K], keys []K, n int) []op[K] {
	mixes := [2][]opKind{
		{opLookup, opLookup, opInsert, opInsert, opInsert, opInsert, opInsert, opDelete},
		{opLookup, opLookup, opInsert, opDelete, opDelete, opDelete, opDelete, opDelete},
	}
	phase := 3 * len(keys)
	ops := make([]op[K], n)
	for i := range ops {
		mix := mixes[i/phase%2]
		ops[i] = op[K]{mix[t.rng.IntN(len(mix))], keys[t.rng.IntN(len(keys))], mapping.Slot(i)}
		if (i+1)%phase == 0 || i == n-1 {
			ops[i].kind = opVerify
		}
	}
	return ops
}

// replay runs ops on a new mapper up to the first failure, and says how many it
// started.
func replay[K comparable](t *trial[K], capacity int, ops []op[K]) (ran int, err error) {
	err = catch(func() error {
		m := t.open(capacity)
		for m.err == nil && ran < len(ops) {
			o := ops[ran]
			ran++
			switch o.kind {
			case opLookup:
				m.lookup(o.key)
			case opInsert:
				m.insert(o.key, o.slot)
			case opDelete:
				m.delete(o.key)
			case opVerify:
				m.err = m.verify()
			}
		}
		return m.err
	})
	return ran, err
}

// shrink cuts ever smaller pieces out of a failing sequence, and keeps each cut
// after which it still fails. What it returns has been seen to fail with the
// error returned, even if the mapper seeds itself at random.
func shrink[K comparable](t *trial[K], capacity int, ops []op[K], err error) ([]op[K], error) {
	budget := 2_000_000 / t.divisor // operations
	for piece := len(ops) / 2; piece > 0; {
		before := len(ops)
		for at := 0; at < len(ops) && budget > 0; {
			shorter := slices.Concat(ops[:at], ops[min(at+piece, len(ops)):])
			ran, stillErr := replay(t, capacity, shorter)
			if budget -= ran; stillErr != nil {
				ops, err = shorter[:ran], stillErr
			} else {
				at += piece
			}
		}
		if piece > 1 || len(ops) == before {
			piece /= 2
		}
	}
	return ops, err
}

// listing prints the end of a sequence, a step a line.
func listing[T fmt.Stringer](steps []T) string {
	const most = 40
	var b strings.Builder
	if extra := len(steps) - most; extra > 0 {
		fmt.Fprintf(&b, "\t... %d more\n", extra)
		steps = steps[extra:]
	}
	for _, step := range steps {
		fmt.Fprintf(&b, "\t%v\n", step)
	}
	return b.String()
}
