package matrix

import (
	"math"
	"math/rand/v2"
)

// MaxSkew is the largest exponent of Zipf's law. There one key takes 99.9% of the hits.
const MaxSkew = 10

// zipf returns a source of ranks from 1 to n, each drawn in proportion to rank^-skew.
// [rand.Zipf] takes only exponents above 1, and real loads are often below.
//
// The method is rejection-inversion (Hörmann and Derflinger, 1996), which needs no
// table. It picks a point in the area under x^-skew, and rounds its x to a rank. The
// curve is convex, so a rank's strip has a little more area than the rank's weight,
// and a point in that excess is drawn again.
func zipf(random *rand.Rand, n int, skew float64) func() int {
	// area is the integral of the curve from 1 to x, and reach is its inverse.
	area, reach := math.Log, math.Exp
	if q := 1 - skew; q != 0 {
		area = func(x float64) float64 { return math.Expm1(q*math.Log(x)) / q }
		reach = func(a float64) float64 { return math.Exp(math.Log1p(q*a) / q) }
	}
	first, last := area(1.5)-1, area(float64(n)+0.5) // The strip of rank 1 is cut to its weight.
	return func() int {
		for {
			a := first + random.Float64()*(last-first)
			if rank := min(max(1, math.Round(reach(a))), float64(n)); a >= area(rank+0.5)-math.Pow(rank, -skew) {
				return int(rank)
			}
		}
	}
}
