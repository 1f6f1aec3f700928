package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A benchmark is a timing under the name that its fields make.
type benchmark struct {
	name record
	time measure.Timing
	// others are the figures that are repeated beside the time of each round.
	others []benchfmt.Value
}

func (b *benchmark) add(value figure, unit string) {
	if value.known() {
		b.others = append(b.others, benchfmt.Value{Value: float64(value), Unit: unit})
	}
}

func (r *Report) benchmarks() []benchmark {
	var all []benchmark
	names := parametersOf(r.Rows)
	anyRefused := slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Refused > 0 })
	for _, row := range r.Rows {
		b := benchmark{time: row.Time}
		b.add(unlessZero(row.BytesPerEntry), "B/entry")
		if anyRefused { // Otherwise benchstat would print a table of zeros.
			b.add(figure(row.Refused), "refused_inserts")
		}
		p99, longest := row.latency()
		b.add(p99, "p99_ns")
		b.add(longest, "max_ns")
		for _, p := range names {
			b.name = append(b.name, p.field(row))
		}
		all = append(all, b)
	}
	for _, f := range r.Findings {
		for _, e := range f.Rows {
			name := record{textField("id", f.ID), textField("case", e.Case), textField("name", e.Name)}
			all = append(all, benchmark{name: name, time: e.Time})
		}
	}
	return slices.DeleteFunc(all, func(b benchmark) bool { return len(b.time.Samples) == 0 })
}

func (r *Report) writeBenchstat(w io.Writer) error {
	benchmarks := r.benchmarks()
	if len(benchmarks) == 0 {
		return fmt.Errorf("the benchstat format needs timings, and this %s report has none: use table, json or csv", r.Command)
	}
	// benchstat compares only files whose configurations agree. People compare
	// across seeds and Go versions, so those go in a line that it skips.
	comments := []string{fmt.Sprintf("%s, seed %d", r.Machine.Go, r.Seed)}
	if r.Trace != nil {
		comments = append(comments, r.Trace.describePages())
	}
	for _, f := range r.Findings {
		comments = append(comments, fmt.Sprintf("%s: %s", f.ID, f.Verdict))
		for _, p := range f.Parts {
			comments = append(comments, "  "+p.line())
		}
	}
	for _, comment := range append(comments, r.warnings()...) {
		if _, err := fmt.Fprintln(w, "#", text.Printable(comment)); err != nil {
			return err
		}
	}
	out := benchfmt.NewWriter(w)
	result := benchfmt.Result{Config: r.benchmarkConfig()}
	for _, b := range benchmarks {
		result.Name, result.Iters = benchfmt.Name(r.benchmarkName(b.name)), max(1, b.time.Ops)
		for _, ns := range b.time.Samples {
			if !figure(ns).known() {
				continue
			}
			result.Values = append([]benchfmt.Value{{Value: ns, Unit: "ns/op"}}, b.others...)
			if err := out.Write(&result); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Report) benchmarkConfig() []benchfmt.Config {
	fields := record{textField("goos", r.Machine.OS), textField("goarch", r.Machine.Arch), textField("cpu", r.Machine.CPU)}
	if r.Trace != nil {
		fields = append(fields, textField("trace", r.Trace.Name))
	}
	var config []benchfmt.Config
	for _, f := range fields {
		config = append(config, benchfmt.Config{Key: f.key, Value: []byte(text.Printable(f.value)), File: true})
	}
	return config
}

// benchmarkName ends in the number of cores, as go test's names do. Otherwise
// benchstat would take the end of a value such as "90-10" for it.
func (r *Report) benchmarkName(fields record) string {
	parts := []string{capitalised(r.Command)}
	for _, f := range fields {
		if f.value != "" {
			parts = append(parts, f.key+"="+strings.Join(strings.FieldsFunc(f.value, breaksName), "_"))
		}
	}
	return fmt.Sprintf("%s-%d", strings.Join(parts, "/"), cmp.Or(r.Machine.Cores, 1))
}

func breaksName(c rune) bool {
	return c == '/' || c == ' ' || c == unicode.ReplacementChar || !unicode.IsPrint(c)
}

func capitalised(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + s[size:]
}
