package text

import (
	"math"
	"strconv"
	"strings"
)

// Finite reports whether v is a number that can be shown.
func Finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// Fixed writes so many decimals, and commas between thousands. It writes nothing
// for a number that is not finite.
func Fixed(v float64, decimals int) string {
	if !Finite(v) {
		return ""
	}
	text := strconv.FormatFloat(v, 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0 && whole[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Decimals returns how many it takes to show three significant digits.
func Decimals(v float64) int {
	const most = 6
	if v == 0 || !Finite(v) {
		return 0
	}
	return min(most, max(0, 2-int(math.Floor(math.Log10(math.Abs(v))))))
}

// Short writes at least three significant digits, with no zeros at the end of its decimals.
func Short(v float64) string {
	text := Fixed(v+0, Decimals(v)) // Adding zero drops the sign of -0.
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}
