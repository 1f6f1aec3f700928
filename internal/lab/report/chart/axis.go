package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// shows reports whether the axis has a place for v.
func (a Axis) shows(v float64) bool { return text.Finite(v) && (v > 0 || !a.Log) }

// place returns where v goes on the plot, whose own scale is always linear: with
// [plot.LogScale] it misplaces the axis's label, and shrinks to make room for it.
func (a Axis) place(v float64) float64 {
	if a.Log {
		return math.Log(v)
	}
	return v
}

// roundValues returns a handful of round numbers from low to high. The tickers of
// package plot give too few: 0, 6 and 12, or a lone 10 between 4 and 40.
func (a Axis) roundValues(low, high float64) (values []float64) {
	if a.Log && high/low > 5 {
		if high/low > 300 {
			return timesPowersOfTen(low, high, 1)
		}
		return timesPowersOfTen(low, high, 1, 2, 5)
	}
	const most = 7
	step := timesPowersOfTen((high-low)/most, high-low, 1, 2, 5)[0]
	for i := range most + 1 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			values = append(values, v)
		}
	}
	return values
}

func timesPowersOfTen(low, high float64, multiples ...float64) (values []float64) {
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, m := range multiples {
			values = append(values, m*math.Pow(10, power))
		}
	}
	return slices.DeleteFunc(values, func(v float64) bool { return v < low || v > high })
}

// set labels an axis whose range the plotters have set. The ticks go at the values given,
// or else at round ones. Of two that are closer than room asks, it keeps the first.
func (a Axis) set(axis *plot.Axis, ticks []float64, length vg.Length, room func(label string) vg.Length) {
	extra := 0.04 * (axis.Max - axis.Min)
	if extra < 1e-9 { // It has one value.
		extra = max(1, math.Abs(axis.Max)) / 2
	}
	if axis.Max += extra; axis.Min != 0 || a.Log {
		axis.Min -= extra
	}
	label, low, high := a.Label, axis.Min, axis.Max
	if a.Log {
		label, low, high = label+", log scale", math.Exp(low), math.Exp(high)
	}
	if ticks == nil {
		ticks = a.roundValues(low, high)
	}
	var kept plot.ConstantTicks
	free := vg.Length(math.Inf(-1))
	for _, v := range ticks {
		t := plot.Tick{Value: a.place(v), Label: space + text.Short(v) + space}
		if at, half := length*vg.Length(axis.Norm(t.Value)), room(t.Label)/2; at-half >= free {
			kept, free = append(kept, t), at+half
		}
	}
	axis.Label.Text, axis.Tick.Marker = fit(plainType, label, length), kept
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = plainType.Font, ink
	axis.Tick.Label.Font, axis.Tick.Label.Color = plainType.Font, muted
	axis.LineStyle = draw.LineStyle{Color: muted, Width: 0.75}
	axis.Tick.LineStyle, axis.Tick.Length, axis.Label.Padding, axis.Padding = axis.LineStyle, 4, 5, 0
}

func (a Axis) setHorizontal(p *plot.Plot, ticks []float64, length vg.Length) {
	a.set(&p.X, ticks, length, plainType.Width)
}

func (a Axis) setVertical(p *plot.Plot, height vg.Length) {
	a.set(&p.Y, nil, height-belowAxis, func(string) vg.Length { return lineHeight })
}
