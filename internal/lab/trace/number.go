package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// forkNames are PostgreSQL's, in the order of their numbers.
var forkNames = [...]string{"main", "fsm", "vm", "init"}

// parseNumber reads a number from 0 to most, in decimal or, after 0x, in hexadecimal.
// What names it in an error.
func parseNumber(what string, text []byte, most uint64) (uint64, error) {
	if n, ok := plainNumber(text); ok && n <= most {
		return n, nil
	}
	digits, base := cutBase(text)
	n, err := strconv.ParseUint(string(digits), base, 64)
	switch {
	case err == nil && n <= most:
		return n, nil
	case err == nil, errors.Is(err, strconv.ErrRange), isInteger(text):
		return 0, fmt.Errorf("%s %s is out of range; it must be from 0 to %d", what, excerpt(text), most)
	}
	return 0, notANumber(what, text)
}

func notANumber(what string, text []byte) error {
	return fmt.Errorf("%s %s is not a whole number in decimal digits, or in hexadecimal after 0x", what, excerpt(text))
}

// cutBase returns a number's digits and their base. A leading zero does not mean octal.
func cutBase(text []byte) (digits []byte, base int) {
	if hasPrefix(text, "0x") || hasPrefix(text, "0X") {
		return text[2:], 16
	}
	return trimPoint(text), 10
}

// plainNumber reads digits that are too few to overflow. That is nearly every
// number, and a trace has several on each line.
func plainNumber(text []byte) (n uint64, ok bool) {
	const mostDigits = 19
	for _, c := range text {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = 10*n + uint64(c-'0')
	}
	return n, len(text) > 0 && len(text) <= mostDigits
}

// trimPoint undoes what a data frame does to integers that share a column with
// nulls. It leaves "1.000" alone, which in many countries is a thousand.
func trimPoint(text []byte) []byte { return bytes.TrimSuffix(text, []byte(".0")) }

func parseUint32(what string, text []byte) (uint32, error) {
	n, err := parseNumber(what, text, math.MaxUint32)
	return uint32(n), err
}

// parseFork reads a fork's name or number.
func parseFork(text []byte) (uint32, error) {
	digit, _ := cutBase(text)
	for fork, name := range forkNames {
		if bytes.EqualFold(text, []byte(name)) || len(digit) == 1 && int(digit[0]) == '0'+fork {
			return uint32(fork), nil
		}
	}
	return 0, fmt.Errorf("fork %s is not main, fsm, vm or init, nor from 0 to 3", excerpt(text))
}

// isInteger accepts any sign and size, so that a number out of range is
// reported as that and not as an unknown format.
func isInteger(text []byte) bool {
	digits, base := cutBase(bytes.TrimPrefix(text, []byte("-")))
	if base == 16 {
		return len(digits) > 0 && len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF")) == 0
	}
	return len(digits) > 0 && digitsAt(digits) == len(digits)
}

// digitsAt counts the digits that text starts with.
func digitsAt(text []byte) int {
	for i, c := range text {
		if c < '0' || c > '9' {
			return i
		}
	}
	return len(text)
}
