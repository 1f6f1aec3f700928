package main

import (
	"fmt"
	"slices"

	"github.com/bufmap/bufmap/internal/lab/findings/slru"
	"github.com/bufmap/bufmap/internal/lab/findings/smgr"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// inC makes a section of a finding's experiment that runs in PostgreSQL's C, in
// the same rounds as in Go. That shows which Go table may stand for dynahash in
// it. The rounds are many and short, as in the finding itself.
func inC(experiment func(*bench, *backend) error) func(*bench) error {
	return func(b *bench) error {
		brief := *b
		brief.timing.Rounds, brief.timing.Turn = 10*b.timing.Rounds, max(1, b.timing.Turn/50)
		return withBackend(b, func(pg *backend) error { return experiment(&brief, pg) })
	}
}

// quotients prints the time of one contestant over another's, in each column.
func (g *grid) quotients(label string, over, under int) {
	var ratios []float64
	for _, race := range g.races {
		ratios = append(ratios, measure.Compare(race[over], race[under]).Median)
	}
	g.line(label, "%.2fx", ratios...)
}

func openRelations(b *bench, pg *backend) error {
	// The C tables come first, in the order of Go's first five, and then combine.
	const combine, inGo = smgr.SimplehashTrivial + 1, smgr.SimplehashTrivial + 2
	g, err := b.grid("open relations, "+pg.name(), []int{2032, 3032, 6432, 7032}, func(entries int) (field []measure.Contestant, _ error) {
		s := script[mapping.RelFileBackend](b, "recovery", entries, 1)
		ours, err := smgr.Contestants(b.ctx, s)
		if err != nil {
			return nil, err
		}
		for i, twin := range ours[:combine] {
			field = append(field, pg.contestant("C "+twin.Name, i, s.WarmUp()))
		}
		field = append(field, pg.contestant("C simplehash, combine", combine, s.WarmUp()))
		return append(field, ours...), loadScript(pg, "relations", s, func(k mapping.RelFileBackend) lanes {
			return lanes{k.Tablespace, k.Database, k.Relation, uint32(k.Backend)}
		})
	})
	if err != nil {
		return err
	}
	for twin := range combine {
		g.quotients("Go / C: "+g.names[inGo+twin], inGo+twin, twin)
	}
	g.quotients("Go / C: chained for dynahash, hash_bytes", inGo+smgr.ChainedBytes, smgr.DynahashBytes)
	g.quotients("Go / C: robinhood for simplehash, hash_bytes", inGo+smgr.RobinhoodBytes, smgr.SimplehashBytes)
	for _, c := range []struct {
		label      string
		slow, fast int
	}{
		{"dynahash / simplehash, hash_bytes", smgr.DynahashBytes, smgr.SimplehashBytes},
		{"dynahash / simplehash, trivial", smgr.DynahashTrivial, smgr.SimplehashTrivial},
		{"hash_bytes / trivial, dynahash", smgr.DynahashBytes, smgr.DynahashTrivial},
		{"hash_bytes / rotate-xor, simplehash", smgr.SimplehashBytes, smgr.SimplehashRotateXor},
		{"rotate-xor / trivial, simplehash", smgr.SimplehashRotateXor, smgr.SimplehashTrivial},
	} {
		g.quotients("C:  "+c.label, c.slow, c.fast)
		g.quotients("Go: "+c.label, inGo+c.slow, inGo+c.fast)
	}
	g.quotients("C:  hash_bytes / combine, simplehash", smgr.SimplehashBytes, combine)
	return nil
}

func onePage(b *bench, pg *backend) error {
	if pg.version >= 170000 {
		b.printf("\nLeft out: the SLRU's script. It needs one array of slots, and %s has banks.\n", pg.name())
		return nil
	}
	s := &matrix.Script[uint32]{Parts: [][]matrix.Op[uint32]{slices.Repeat([]matrix.Op[uint32]{{Key: slru.HotPage}}, 1<<16)}}
	for page := uint32(slru.FirstPage); page <= slru.LastPage; page++ {
		s.Preload = append(s.Preload, matrix.Op[uint32]{Key: page})
	}
	if err := loadScript(pg, "slru", s, func(page uint32) lanes { return lanes{page} }); err != nil {
		return err
	}
	return slru.WithReaders(func(ours slru.Readers) error {
		const cScan, cDynahash, scan, dynahash, chained = 0, 1, 2, 3, 4
		var landed []float64
		g, err := b.grid("one SLRU page in these slots, "+pg.name(), slru.ScanSlots[:], func(slots int) ([]measure.Contestant, error) {
			i := slices.Index(slru.ScanSlots[:], slots)
			twin := ours.Scalar[i]
			slot, err := pg.ask(fmt.Sprintf("select bufmap_slot(%d, %d)", i, slru.HotPage))
			if err == nil && int(slot) != twin.Slot {
				err = fmt.Errorf("of %d slots the page lands in %d in C, and in %d in Go", slots, slot, twin.Slot)
			}
			landed, twin.Name = append(landed, float64(slot)), "scan"
			return []measure.Contestant{
				cScan: pg.contestant("C scan", i, 0), cDynahash: pg.contestant("C dynahash", len(slru.ScanSlots), 0),
				scan: twin.Contestant, dynahash: ours.Dynahash[len(ours.Dynahash)-1].Contestant, chained: ours.Chained.Contestant,
			}, err
		})
		if err != nil {
			return err
		}
		b.line("the page's slot, in C and in Go", "%.0f", landed...)
		g.quotients("Go / C: scan", scan, cScan)
		g.quotients("Go / C: dynahash", dynahash, cDynahash)
		g.quotients("Go / C: chained for dynahash", chained, cDynahash)
		g.quotients("C:  scan / dynahash", cScan, cDynahash)
		g.quotients("Go: scan / dynahash", scan, dynahash)
		g.quotients("Go: scan / chained", scan, chained)
		return nil
	})
}
