package main

import (
	"math/bits"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
	"github.com/bufmap/bufmap/mapping/chained"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

type (
	pageScript = matrix.Script[mapping.Tag]
	pageOps    = []matrix.Op[mapping.Tag]
)

func preload(m mapping.Mapper[mapping.Tag], s *pageScript) {
	for _, op := range s.Preload {
		m.Insert(op.Key, op.Slot)
	}
}

func robinhoodHits(s *pageScript) loop[mapping.Tag] {
	m := must(robinhood.New(robinhood.Config[mapping.Tag]{Capacity: s.Entries, Hash: hashfn.PG[mapping.Tag]}))
	preload(m, s)
	return func(ops pageOps) (wrong mapping.Slot) {
		for i := range ops {
			slot, _ := m.Lookup(ops[i].Key)
			wrong |= slot ^ ops[i].Slot
		}
		return wrong
	}
}

func chainedHits(s *pageScript) loop[mapping.Tag] {
	m := must(chained.New(chained.Config[mapping.Tag]{Capacity: s.Entries, Hash: hashfn.PG[mapping.Tag]}))
	preload(m, s)
	return func(ops pageOps) (wrong mapping.Slot) {
		for i := range ops {
			slot, _ := m.Lookup(ops[i].Key)
			wrong |= slot ^ ops[i].Slot
		}
		return wrong
	}
}

// scans times hits in full banks: the scan alone, and the whole lookup with its
// hash.
func scans(b *bench) error {
	const entries = 1024
	candidates := matrix.Keys[mapping.Tag](16*entries, b.timing.Seed)
	g, err := b.grid("hit in full banks of this size", []int{8, 16, 32, 64, 128}, func(size int) (field []measure.Contestant, _ error) {
		for _, scan := range []banked.Scan{banked.Scalar, banked.Vector} {
			m := must(banked.New(banked.Config[mapping.Tag]{Capacity: entries, BankSize: size, Scan: scan, Seed: b.timing.Seed}))
			var keys []mapping.Tag // by slot
			for _, op := range candidates {
				if _, outcome := m.Insert(op.Key, mapping.Slot(len(keys))); outcome == mapping.Inserted {
					keys = append(keys, op.Key)
				}
			}
			s := script[mapping.Tag](b, "hit", len(keys), 1)
			for i, op := range s.Parts[0] {
				s.Parts[0][i].Key = keys[op.Slot]
			}
			field = append(field,
				looping(scan.String()+" scan", s, scanHits(keys, size, scan)),
				looping(scan.String()+" lookup", s, bankedHits(m)))
		}
		return field, nil
	})
	if err == nil {
		g.over("scalar scan", "vector scan")
		g.over("scalar lookup", "vector lookup")
	}
	return err
}

func bankedHits(m *banked.Map[mapping.Tag]) loop[mapping.Tag] {
	return func(ops pageOps) (wrong mapping.Slot) {
		for i := range ops {
			slot, _ := m.Lookup(ops[i].Key)
			wrong |= slot ^ ops[i].Slot
		}
		return wrong
	}
}

// scanHits deals keys into banks in order, so that a slot tells its bank and way.
// size is a power of two.
func scanHits(keys []mapping.Tag, size int, scan banked.Scan) loop[mapping.Tag] {
	table := bank.New[mapping.Tag](bank.Config{Banks: len(keys) / size, Ways: size, Scalar: scan == banked.Scalar})
	for slot, k := range keys {
		table.Put(slot/size, slot%size, k, bank.MarkOf(uint64(k.Block)))
	}
	shift := bits.TrailingZeros(uint(size))
	return func(ops pageOps) (wrong mapping.Slot) {
		for i := range ops {
			op := &ops[i]
			way := table.Find(int(op.Slot>>shift), op.Key, bank.MarkOf(uint64(op.Key.Block)))
			wrong |= mapping.Slot(way) ^ op.Slot&mapping.Slot(size-1)
		}
		return wrong
	}
}
