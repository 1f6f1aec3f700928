package trace

import (
	"fmt"
	"strconv"
)

// labels numbers the names of hosts, files and keys. The zero value has none.
type labels struct {
	numbers map[string]uint32
	texts   []string // from firstLabel on
}

// firstLabel divides the numbers that stand for themselves, so that real OIDs
// hash as they would in PostgreSQL, from those given out to any other text.
const firstLabel = 1 << 31

// number returns a different number for each different text.
func (l *labels) number(what string, text []byte) (uint32, error) {
	if len(text) == 0 {
		return 0, fmt.Errorf("the %s is empty", what)
	}
	// "007" is not the name "7".
	if digitsAt(text) == len(text) && (text[0] != '0' || len(text) == 1) {
		if n, err := strconv.ParseUint(string(text), 10, 31); err == nil {
			return uint32(n), nil
		}
	}
	if n, seen := l.numbers[string(text)]; seen {
		return n, nil
	}
	return l.label(string(text)), nil
}

// label is number for a text that never stands for itself.
func (l *labels) label(text string) uint32 {
	n, seen := l.numbers[text]
	if !seen {
		if l.numbers == nil {
			l.numbers = map[string]uint32{}
		}
		n = firstLabel + uint32(len(l.texts))
		l.numbers[text], l.texts = n, append(l.texts, text)
	}
	return n
}

// text is the inverse of number.
func (l *labels) text(n uint32) string {
	if n < firstLabel || int64(n-firstLabel) >= int64(len(l.texts)) {
		return strconv.FormatUint(uint64(n), 10)
	}
	return l.texts[n-firstLabel]
}
