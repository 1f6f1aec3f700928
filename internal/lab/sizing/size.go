package sizing

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/matrix"
)

// Sizes is the value of --frames: counts of frames, and amounts of memory that
// become counts once the page size is known.
type Sizes []size

type size struct {
	text   string
	frames int
	bytes  float64 // if it has a unit
}

var (
	amount = regexp.MustCompile(`^(\d+\.?\d*) *([a-zA-Z]+)$`)
	// units are PostgreSQL's, in any case. Its MB is a MiB.
	units = map[string]float64{
		"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

// Set adds sizes, which have commas between them.
func (s *Sizes) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		if frames, err := strconv.Atoi(text); err == nil {
			*s = append(*s, size{text: text, frames: frames})
			continue
		}
		var bytes float64
		if parts := amount.FindStringSubmatch(text); parts != nil {
			number, _ := strconv.ParseFloat(parts[1], 64) // One that is too large is infinite.
			bytes = number * units[strings.ToLower(parts[2])]
		}
		if !(bytes > 0) {
			return fmt.Errorf("%q is no size", text)
		}
		*s = append(*s, size{text: text, bytes: bytes})
	}
	return nil
}

// String returns the sizes as they were given.
func (s Sizes) String() string {
	var texts []string
	for _, z := range s {
		texts = append(texts, z.text)
	}
	return strings.Join(texts, ",")
}

// Type names the flag's type.
func (Sizes) Type() string { return "sizes" }

// InBytes reports whether any size has a unit.
func (s Sizes) InBytes() bool {
	return slices.ContainsFunc(s, func(z size) bool { return z.bytes > 0 })
}

// Check returns an error if a count is out of range.
func (s Sizes) Check() error {
	_, err := slices.DeleteFunc(slices.Clone(s), func(z size) bool { return z.bytes > 0 }).Frames(1)
	return err
}

// Frames returns the counts in the order given. It rounds an amount of memory to
// the nearest page, as PostgreSQL does.
func (s Sizes) Frames(pageSize int64) (counts []int, err error) {
	for _, z := range s {
		if z.bytes > 0 {
			pages := z.bytes / float64(pageSize)
			if pages < 1 || pages > matrix.MaxEntries {
				return nil, fmt.Errorf("--frames is %s; it must hold from 1 to %d pages of %d bytes", z.text, matrix.MaxEntries, pageSize)
			}
			z.frames = int(math.RoundToEven(pages))
		}
		if err := errtext.InRange("--frames", z.frames, 1, matrix.MaxEntries); err != nil {
			return nil, err
		}
		counts = append(counts, z.frames)
	}
	return counts, nil
}
