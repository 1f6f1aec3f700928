package reflog

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Magic is the first word of a recording.
const Magic = "bufmap-references"

const (
	version      = 1
	headerFormat = Magic + " %d page-size=%d key=%s"
	numberFormat = "%c%d@%d"
	tagKey       = "tag"
)

// An Op is a call on a pool.
type Op uint8

// The calls that are recorded.
const (
	Get Op = iota
	Create
	RingGet
	RingCreate
	Prefetch
	Drop
)

var opNames = [...]string{"get", "create", "ring-get", "ring-create", "prefetch", "drop"}

// A Header is the first line of a recording.
type Header struct {
	PageSize int
	Numbers  []key.Number // of the key
	IsTag    bool         // the key is a mapping.Tag
}

func headerOf[K comparable](pageSize int) Header {
	_, isTag := any(*new(K)).(mapping.Tag)
	return Header{PageSize: pageSize, Numbers: key.OrderOf[K]().Numbers(), IsTag: isTag}
}

func (h Header) String() string { return fmt.Sprintf(headerFormat, version, h.PageSize, h.layout()) }

func (h Header) layout() string {
	if h.IsTag {
		return tagKey
	}
	numbers := make([]string, len(h.Numbers))
	for i, n := range h.Numbers {
		numbers[i] = formatNumber(n)
	}
	return strings.Join(numbers, ",")
}

func formatNumber(n key.Number) string {
	sign := 'u'
	if n.Signed {
		sign = 'i'
	}
	return fmt.Sprintf(numberFormat, sign, 8*n.Size, n.Offset)
}

// ParseHeader reads a line that starts with Magic.
func ParseHeader(line string) (h Header, err error) {
	var v int
	var layout string
	n, err := fmt.Sscanf(line, headerFormat, &v, &h.PageSize, &layout)
	switch {
	case n > 0 && v != version:
		return h, fmt.Errorf("the recording is of version %d, and this bufmap reads version %d", v, version)
	case err != nil || h.PageSize <= 0:
		return h, fmt.Errorf("the header is not of the form %q", Header{PageSize: 8192, IsTag: true})
	case layout == tagKey:
		h.Numbers, h.IsTag = key.OrderOf[mapping.Tag]().Numbers(), true
		return h, nil
	}
	end := 0
	for text := range strings.SplitSeq(layout, ",") {
		n, ok := parseNumber(text)
		if !ok || n.Offset < end || n.Offset > key.MaxSize-n.Size {
			return h, fmt.Errorf("%.20q in the header is not the next number of a key of at most %d bytes, such as u32@4", text, key.MaxSize)
		}
		h.Numbers, end = append(h.Numbers, n), n.Offset+n.Size
	}
	return h, nil
}

func parseNumber(text string) (n key.Number, ok bool) {
	var sign rune
	_, err := fmt.Sscanf(text, numberFormat, &sign, &n.Size, &n.Offset)
	n.Size, n.Signed = n.Size/8, sign == 'i'
	return n, err == nil && formatNumber(n) == text && n.Size <= 8 && n.Size > 0 && bits.OnesCount(uint(n.Size)) == 1
}

// ParseLine reads a call. It appends the key's numbers to values, with their
// signs extended.
func (h Header) ParseLine(values []uint64, line []byte) (Op, []uint64, error) {
	word, rest := cutWord(line)
	op := slices.IndexFunc(opNames[:], func(name string) bool { return name == string(word) })
	if op < 0 {
		return 0, nil, fmt.Errorf("%.20q is not one of %s", word, strings.Join(opNames[:], ", "))
	}
	for i, n := range h.Numbers {
		if word, rest = cutWord(rest); len(word) == 0 {
			return 0, nil, fmt.Errorf("the line has %d of the key's %d numbers", i, len(h.Numbers))
		}
		v, err := parseValue(n, word)
		if err != nil {
			return 0, nil, fmt.Errorf("%.30q is not a number that fits %s", word, formatNumber(n))
		}
		values = append(values, v)
	}
	if word, _ = cutWord(rest); len(word) > 0 {
		return 0, nil, fmt.Errorf("the line has more than the key's %d numbers", len(h.Numbers))
	}
	return Op(op), values, nil
}

func cutWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(bytes.TrimSpace(text), []byte(" "))
	return word, rest
}

func parseValue(n key.Number, text []byte) (uint64, error) {
	if n.Signed {
		v, err := strconv.ParseInt(string(text), 10, 8*n.Size)
		return uint64(v), err
	}
	return strconv.ParseUint(string(text), 10, 8*n.Size)
}

// AppendValue appends one of a key's numbers as a recording writes it.
func AppendValue(dst []byte, n key.Number, value uint64) []byte {
	if n.Signed {
		return strconv.AppendInt(dst, int64(value), 10)
	}
	return strconv.AppendUint(dst, value, 10)
}
