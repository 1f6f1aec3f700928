package chart

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// shows reports whether the axis has a place for v.
func (a Axis) shows(v float64) bool { return text.Finite(v) && (v > 0 || !a.Log) }

// place returns where v goes on the plot, whose own scale is always linear: on
// its logarithmic one it misplaces the label, and shrinks to make room for it.
func (a Axis) place(v float64) float64 {
	if a.Log {
		return math.Log(v)
	}
	return v
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Label.TextStyle.Color = plainType.Font, ink
		a.Tick.Label.Font, a.Tick.Label.Color = plainType.Font, muted
		a.LineStyle = draw.LineStyle{Color: muted, Width: 0.75}
		a.Tick.LineStyle = a.LineStyle
		a.Label.Padding, a.Tick.Length, a.Padding = 5, 4, 0
	}
	return p
}

// A span is a range of values.
type span struct{ low, high float64 }

func spanOf(values []float64) span { return span{slices.Min(values), slices.Max(values)} }

// padded returns the span with room for a marker at either end. It is never
// empty, and does not cross zero unless the values do.
func (s span) padded(log bool) span {
	const room = 0.05
	if log {
		factor := max(1.1, math.Pow(s.high/s.low, room))
		return span{s.low / factor, s.high * factor}
	}
	extra := room * (s.high - s.low)
	if extra == 0 {
		extra = max(1, math.Abs(s.high)) / 2
	}
	if s.low >= 0 {
		return span{max(0, s.low-extra), s.high + extra}
	}
	return span{s.low - extra, s.high + extra}
}

// roundValues returns a handful of round numbers within the span.
func (s span) roundValues(log bool) []float64 {
	const most = 7
	var values []float64
	if log && s.high/s.low >= 4 {
		multiples := []float64{1, 2, 3, 5, 7}
		switch spread := s.high / s.low; {
		case spread > 300:
			multiples = []float64{1}
		case spread > 15:
			multiples = []float64{1, 2, 5}
		}
		for power := int(math.Floor(math.Log10(s.low))); power <= int(math.Log10(s.high)); power++ {
			for _, m := range multiples {
				values = append(values, m*math.Pow10(power))
			}
		}
		return slices.DeleteFunc(values, func(v float64) bool { return v < s.low || v > s.high })
	}
	step := math.Pow10(int(math.Floor(math.Log10((s.high - s.low) / most))))
	for i := 0; (s.high-s.low)/step > most; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for i := range most + 1 {
		if v := (math.Ceil(s.low/step) + float64(i)) * step; v <= s.high {
			values = append(values, v)
		}
	}
	return values
}

// set gives a plot's axis its label, range and ticks. Of ticks whose labels
// would touch, on an axis of that length, it keeps the first.
func (a Axis) set(axis *plot.Axis, s span, ticks []float64, length vg.Length, extent func(label string) vg.Length) {
	axis.Label.Text, axis.Min, axis.Max = text.Printable(a.Label), a.place(s.low), a.place(s.high)
	if a.Log {
		axis.Label.Text += ", log scale"
	}
	var kept plot.ConstantTicks
	free := vg.Length(math.Inf(-1))
	for _, v := range ticks {
		label := text.Short(v)
		if at, half := length*vg.Length(axis.Norm(a.place(v))), extent(label)/2; at-half >= free {
			kept, free = append(kept, plot.Tick{Value: a.place(v), Label: label}), at+half
		}
	}
	axis.Tick.Marker = kept
}

func (a Axis) setHorizontal(p *plot.Plot, s span, ticks []float64, width vg.Length) {
	const besideAxis = 70
	a.set(&p.X, s, ticks, width-besideAxis, func(label string) vg.Length { return plainType.Width(label + "  ") })
}

func (a Axis) setVertical(p *plot.Plot, s span, height vg.Length) {
	a.set(&p.Y, s, s.roundValues(a.Log), height-3*lineHeight, func(string) vg.Length { return lineHeight })
	p.Y.Label.Text = strings.Join(fit(plainType, p.Y.Label.Text, height-2*lineHeight), "\n")
}
