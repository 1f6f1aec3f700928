package matrix

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Mix is the shares of a workload's operations, in percent. Churn is a delete and
// an insert in turn, and counts both.
type Mix struct{ Hits, Misses, Churn float64 }

// ParseMix reads shares such as "80/15/5".
func ParseMix(text string) (Mix, error) {
	var shares [3]float64
	fields := strings.Split(text, "/")
	if len(fields) != len(shares) {
		return Mix{}, errors.New("it takes three shares, of hits, misses and churn, as in 80/15/5")
	}
	for i, field := range fields {
		share, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(share) || share < 0 || share > 100 {
			return Mix{}, fmt.Errorf("%q is no share: each must be a number from 0 to 100", field)
		}
		shares[i] = math.Abs(share) // -0 is 0.
	}
	const rounding = 1e-6
	if sum := shares[0] + shares[1] + shares[2]; math.Abs(sum-100) > rounding {
		return Mix{}, fmt.Errorf("the shares of hits, misses and churn add up to %.10g; they must add up to 100", sum)
	}
	return Mix{shares[0], shares[1], shares[2]}, nil
}

func (m Mix) String() string { return fmt.Sprintf("%v/%v/%v", m.Hits, m.Misses, m.Churn) }
