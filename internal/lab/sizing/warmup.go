package sizing

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/trace"
)

// A Warmup is the value of --warmup: a count of references, or a percentage.
type Warmup struct {
	text       string
	references int64
	percent    float64
}

// Set takes "5000" or "10%".
func (w *Warmup) Set(text string) (err error) {
	*w = Warmup{text: text}
	if number, ok := strings.CutSuffix(text, "%"); ok {
		w.percent, err = strconv.ParseFloat(number, 64)
	} else {
		w.references, err = strconv.ParseInt(text, 10, 64)
	}
	if err == nil && w.references >= 0 && w.percent >= 0 && w.percent < 100 {
		return nil
	}
	return errors.New("not a warm-up")
}

// String returns the warm-up as it was given.
func (w Warmup) String() string { return w.text }

// Type names the flag's type.
func (Warmup) Type() string { return "warmup" }

// in returns the references that are not counted, and the index of the event after them.
func (w Warmup) in(t *trace.Trace) (references int64, end int, err error) {
	references = w.references + int64(w.percent*float64(t.References)/100)
	if references >= t.References {
		return 0, 0, fmt.Errorf("--warmup is %s, which leaves none of the trace's %d references to count", w.text, t.References)
	}
	for left := references; left > 0; end++ {
		if t.Kind(end).IsReference() {
			left--
		}
	}
	return references, end, nil
}
