package slru

import (
	"fmt"
	"math/rand/v2"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/bank"
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

var bankSize = findings.Claim{
	ID:     "bank-size",
	Source: thread,
	Text: "Scanning a bank beats a hash table up to 16 slots, and loses from 32. Reading one page again and again " +
		"took 10, 10, 15 and 17 s with banks of 8, 16, 32 and 64, against a flat 13 s with dynahash.",
	Rule: "Reproduced if, on one page, the scalar scan beats chained with PostgreSQL's hash at 8 and 16 slots, and " +
		"loses to it at 32 and 64.",
	Run: testBankSize,
}

// bankSizes has the thread's seconds for each size, where it has them.
var bankSizes = []struct {
	slots   int
	seconds float64
}{{4, 0}, {8, 10}, {16, 10}, {32, 15}, {64, 17}, {128, 0}, {256, 0}}

// A bankCurve is one race: the hash table, and each scan at each of bankSizes.
type bankCurve struct {
	hashed         findings.TableResult
	scalar, vector []findings.TableResult
}

func testBankSize(l *findings.Lab) (findings.Judgement, error) {
	// Consecutive pages fill every bank, and the middle one lies halfway along its own.
	const pages = 1024
	one, err := raceBanks(l, "one page", pages, true, func() int { return pages / 2 })
	if err != nil {
		return findings.Judgement{}, err
	}
	random := rand.New(rand.NewPCG(l.Seed, 0))
	scattered, err := raceBanks(l, "random pages", pages, false, func() int { return random.IntN(pages) })
	if err != nil {
		return findings.Judgement{}, err
	}
	return judgeBankSize(one, scattered), nil
}

func raceBanks(l *findings.Lab, name string, pages int, published bool, next func() int) (bankCurve, error) {
	op := func(verb matrix.Verb, page int) matrix.Op[uint64] {
		return matrix.Op[uint64]{Key: uint64(page), Slot: mapping.Slot(page), Verb: verb}
	}
	s := &matrix.Script[uint64]{Entries: pages, Parts: make([][]matrix.Op[uint64], 1)}
	for page := range pages {
		s.Preload = append(s.Preload, op(matrix.Insert, page))
	}
	for range 1 << 16 {
		s.Parts[0] = append(s.Parts[0], op(matrix.Lookup, next()))
	}

	tables := []findings.Table[uint64]{{Name: "chained", Strategy: "chained", Script: s}}
	tables[0].Params.Hash = func(page uint64) uint64 { return uint64(hashfn.PGUint32(uint32(page))) }
	if published {
		tables[0].Published = findings.Seconds(13)
	}
	for _, scan := range []banked.Scan{banked.Scalar, banked.Vector} {
		for _, size := range bankSizes {
			t := findings.Table[uint64]{Name: fmt.Sprintf("%v, %d slots", scan, size.slots), Strategy: "banked", Script: s}
			t.Params = matrix.Params[uint64]{BankSize: size.slots, Scan: scan, Hash: func(page uint64) uint64 { return page }}
			if published && scan == banked.Scalar && size.seconds != 0 {
				t.Published = findings.Seconds(size.seconds)
			}
			tables = append(tables, t)
		}
	}
	results, err := findings.RaceTables(l, name, tables...)
	if err != nil {
		return bankCurve{}, err
	}
	c := bankCurve{results[0], results[1:][:len(bankSizes)], results[1+len(bankSizes):]}
	l.Charts = append(l.Charts, c.chart(name))
	return c, nil
}

func (c bankCurve) chart(name string) report.Chart {
	chart := report.Chart{
		Title: "Time against bank size, " + name,
		X:     report.Axis{Label: "bank size (slots)", Log: true}, Y: report.Axis{Label: "time (ns per lookup)", Log: true},
	}
	for i, size := range bankSizes {
		chart.Add("scalar scan", report.At(float64(size.slots), c.scalar[i].Timing))
		chart.Add("vector scan ("+bank.Vector()+")", report.At(float64(size.slots), c.vector[i].Timing))
		chart.Add("hash table", report.At(float64(size.slots), c.hashed.Timing))
	}
	for i, scans := range [][]findings.TableResult{c.scalar, c.vector} {
		if slots := c.crossover(scans); slots != 0 {
			chart.Marks = append(chart.Marks, report.Mark{X: float64(slots), Label: []string{"scalar", "vector"}[i] + " loses"})
		}
	}
	return chart
}

// crossover returns the size from which the hash table always wins, or 0.
func (c bankCurve) crossover(scans []findings.TableResult) (slots int) {
	for i := len(scans) - 1; i >= 0 && findings.Beats(c.hashed.Timing, scans[i].Timing) == report.Reproduced; i-- {
		slots = bankSizes[i].slots
	}
	return slots
}

func judgeBankSize(one, random bankCurve) findings.Judgement {
	verdict := report.Reproduced
	for i, size := range bankSizes {
		switch size.slots {
		case 8, 16:
			verdict = findings.AllOf(verdict, findings.Beats(one.scalar[i].Timing, one.hashed.Timing))
		case 32, 64:
			verdict = findings.AllOf(verdict, findings.Beats(one.hashed.Timing, one.scalar[i].Timing))
		}
	}
	from := func(c bankCurve, scans []findings.TableResult) string {
		if slots := c.crossover(scans); slots != 0 {
			return fmt.Sprintf("from %d slots", slots)
		}
		return "at no size tried"
	}
	return findings.Judgement{Verdict: verdict, Reason: fmt.Sprintf("On one page the hash table beats the scalar scan %s (published: from 32), and the "+
		"vector scan %s. On random pages it beats the scalar scan %s, and the vector scan %s.",
		from(one, one.scalar), from(one, one.vector), from(random, random.scalar), from(random, random.vector))}
}
