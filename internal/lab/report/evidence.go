package report

import (
	"slices"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// cases returns the finding's rows, a case at a time.
func (f Finding) cases() [][]Evidence {
	return runs(f.Rows, func(e Evidence) string { return e.Case })
}

func (e Evidence) timed() bool { return len(e.Time.Samples) > 0 }

func (e Evidence) count(key string) figure {
	if i := slices.IndexFunc(e.Counts, func(c Count) bool { return c.Key == key }); i >= 0 {
		return figure(e.Counts[i].Value)
	}
	return unknown
}

// over returns e's time over base's, and the interval of the rounds' ratios,
// stretched if need be to hold it.
func (e Evidence) over(base Evidence) measure.Ratio {
	q := float64(quotient(e.Time, base.Time))
	if !figure(q).known() {
		return measure.Ratio{Median: q}
	}
	paired := measure.Compare(e.Time, base.Time)
	return measure.Ratio{Median: q, Low: min(q, paired.Low), High: max(q, paired.High)}
}

// over returns p's time over base's. A rate is turned over, so that the ratio
// reads as a measured one does: less is faster.
func (p Published) over(base Published) figure {
	switch {
	case p.Unit != base.Unit:
		return unknown
	case p.Unit == TPS:
		return unlessZero(base.Value) / unlessZero(p.Value)
	}
	return unlessZero(p.Value) / unlessZero(base.Value)
}

func (p Published) show() string {
	value := unlessZero(p.Value)
	if p.Unit == TPS {
		return suffixed(value.fixed(0), " "+string(p.Unit))
	}
	return suffixed(value.fixed(-1), " "+string(p.Unit))
}
