package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// schema changes only if a field goes or changes its meaning.
const schema = 1

type jsonReport struct {
	Schema      int                 `json:"schema"`
	Command     string              `json:"command"`
	Machine     measure.Machine     `json:"machine"`
	Seed        uint64              `json:"seed"`
	Interrupted bool                `json:"interrupted"`
	Trace       record              `json:"trace,omitempty"`
	LRU         []record            `json:"lru,omitempty"`
	Policies    []record            `json:"policies,omitempty"`
	Hot         []record            `json:"hot_relations,omitempty"`
	Rows        []record            `json:"rows,omitempty"`
	Findings    []jsonFinding       `json:"findings,omitempty"`
	Lists       map[string][]record `json:"lists,omitempty"`
	Warnings    []string            `json:"warnings,omitempty"`
	Notes       []string            `json:"notes,omitempty"`
	Conclusions []string            `json:"conclusions,omitempty"`
}

type jsonFinding struct {
	ID      string   `json:"id"`
	Claim   string   `json:"claim"`
	Source  string   `json:"source"`
	Rule    string   `json:"rule"`
	Verdict Verdict  `json:"verdict"`
	Reason  string   `json:"reason"`
	Rows    []record `json:"rows"`
	Parts   []record `json:"parts"`
}

func (r *Report) writeJSON(w io.Writer) error {
	t := r.trace()
	out := jsonReport{
		Schema: schema, Command: r.Command, Machine: r.Machine, Seed: r.Seed, Interrupted: r.Interrupted,
		LRU: t.poolRecords(r.LRU), Policies: t.poolRecords(r.Policies), Hot: r.Hot.records(),
		Rows: r.rowRecords(), Lists: map[string][]record{}, Warnings: r.Warnings, Notes: r.Notes, Conclusions: r.Conclusions,
	}
	if r.Trace != nil {
		out.Trace = slices.Concat(record{textField("name", t.Name)}, t.counts(),
			record{t.pageSize(), boolField("page_size_assumed", t.PageSizeAssumed), t.warmup()})
	}
	for i, row := range r.Rows {
		out.Rows[i] = slices.Concat(out.Rows[i], record{t.poolSize(row), headroom.field(row), row.params().object("params")}, row.lastFields())
	}
	for _, f := range r.Findings {
		out.Findings = append(out.Findings, jsonFinding{f.ID, f.Claim, f.Source, f.Rule, f.Verdict, f.Reason, f.jsonRows(), f.jsonParts()})
	}
	for _, list := range r.Lists {
		for _, item := range list.Items {
			out.Lists[list.Key] = append(out.Lists[list.Key], item.record())
		}
	}
	text, err := json.MarshalIndent(out, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, escapeControls(string(text))+"\n")
	return err
}

func (f Finding) jsonParts() []record {
	parts := make([]record, len(f.Parts))
	for i, p := range f.Parts {
		parts[i] = p.record()
	}
	return parts
}

func (f Finding) jsonRows() []record {
	rows := []record{} // A finding with no rows has a list all the same.
	for _, c := range f.cases() {
		for _, e := range c {
			rows = append(rows, append(e.record(c[0]), e.counts().object("counts")))
		}
	}
	return rows
}

// escapeControls escapes the control characters above ASCII's, which JSON
// allows in a string and a terminal obeys.
func escapeControls(text string) string {
	var b strings.Builder
	for _, c := range text {
		if c == '\n' || unicode.IsGraphic(c) {
			b.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
