package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report/text"
)

func (r *Report) writeCSV(w io.Writer) error {
	blank, records := r.sheet()
	lines := make([][]string, 1+len(records))
	for _, f := range blank {
		lines[0] = append(lines[0], f.key)
	}
	for i, rec := range records {
		for _, f := range rec {
			lines[1+i] = append(lines[1+i], f.cell())
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// cell returns the value in a form that a spreadsheet will not run.
func (f field) cell() string {
	if !f.text {
		return f.value
	}
	shown := text.Printable(f.value)
	if strings.IndexAny(strings.TrimSpace(shown), "=+-@") == 0 {
		return "'" + shown
	}
	return shown
}

// sheet returns the command's one table, and a blank record to take the header
// from: the columns depend on the command alone.
func (r *Report) sheet() (blank record, records []record) {
	t := r.trace()
	name, warnings := record{textField("trace", t.Name)}, textField("warnings", strings.Join(r.Warnings, " | "))

	switch r.Command {
	case "inspect":
		line := func(p Pool) record {
			return slices.Concat(t.poolRecord(p), name, t.counts(), record{
				textField("policy", p.Policy), numberField("megabytes", t.megabytes(p.Frames)), t.pageSize(), t.warmup(), warnings})
		}
		for _, p := range r.Policies {
			records = append(records, line(p))
		}
		return line(Pool{}), records
	case "findings":
		return r.findingsSheet()
	case "list":
		line := func(l List, i Item) record { return append(record{textField("list", l.Key)}, i.record()...) }
		for _, list := range r.Lists {
			for _, item := range list.Items {
				records = append(records, line(list, item))
			}
		}
		return line(List{}, Item{}), records
	}
	line := func(fields record, row Row) record {
		return slices.Concat(fields, name, r.runFields(),
			record{t.poolSize(row), t.pageSize(), warnings, headroom.field(row), row.params().pairs("params")}, row.lastFields())
	}
	for i, fields := range r.rowRecords() {
		records = append(records, line(fields, r.Rows[i]))
	}
	return line(race{{}}.record(0, 0), Row{}), records
}

func (r *Report) findingsSheet() (blank record, records []record) {
	line := func(f Finding, e, first Evidence) record {
		var parts []string
		for _, p := range f.Parts {
			parts = append(parts, p.line())
		}
		return slices.Concat(
			record{textField("id", f.ID), textField("verdict", string(f.Verdict))},
			e.record(first), record{e.counts().pairs("counts")}, r.runFields(),
			record{textField("parts", strings.Join(parts, " | "))})
	}
	for _, f := range r.Findings {
		if len(f.Rows) == 0 {
			records = append(records, line(f, Evidence{}, Evidence{}))
		}
		for _, c := range f.cases() {
			for _, e := range c {
				records = append(records, line(f, e, c[0]))
			}
		}
	}
	return line(Finding{}, Evidence{}, Evidence{}), records
}

// runFields go on every timed line, so that the files of several runs can be
// joined.
func (r *Report) runFields() record {
	m := r.Machine
	return record{
		textField("cpu", m.CPU),
		numberField("cores", figure(m.Cores)),
		textField("os", m.OS),
		textField("arch", m.Arch),
		textField("go", m.Go),
		{key: "seed", value: strconv.FormatUint(r.Seed, 10)},
	}
}
