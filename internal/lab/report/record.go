package report

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// A record is one row as programs get it: an object in JSON, a line in CSV.
// Its keys are kept from release to release. A key may be added at the end.
type record []field

// A field's value is empty if it does not apply.
type field struct {
	key, value string
	// text is set unless the value is JSON as it stands, as a number is.
	text bool
}

func textField(key, value string) field          { return field{key, value, true} }
func numberField(key string, value figure) field { return field{key: key, value: value.exact()} }
func boolField(key string, value bool) field {
	return field{key: key, value: strconv.FormatBool(value)}
}

// MarshalJSON keeps the fields in order, and leaves out the empty ones.
func (r record) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for _, f := range r {
		if f.value == "" {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(appendJSONString(object, f.key), ':')
		if f.text {
			object = appendJSONString(object, f.value)
		} else {
			object = append(object, f.value...)
		}
	}
	return append(object, '}'), nil
}

// object returns the record as one field of JSON, which is left out if it is empty.
func (r record) object(key string) field {
	if len(r) == 0 {
		return field{key: key}
	}
	value, _ := r.MarshalJSON() // No record fails.
	return field{key: key, value: string(value)}
}

// pairs returns the record as one cell of CSV: key=value, with spaces between.
func (r record) pairs(key string) field {
	var pairs []string
	for _, f := range r {
		pairs = append(pairs, f.key+"="+f.value)
	}
	return textField(key, strings.Join(pairs, " "))
}

func appendJSONString(dst []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // No string fails.
	return append(dst, quoted...)
}

func timingFields(t measure.Timing) record {
	median, low, high := estimates(t)
	return record{
		numberField("ns_per_op", median),
		numberField("ns_per_op_low", low),
		numberField("ns_per_op_high", high),
		numberField("rounds", unlessZero(len(t.Samples))),
	}
}

// rowRecords returns a record for each of Rows, in order.
func (r *Report) rowRecords() []record {
	var records []record
	for n, c := range r.races() {
		for i := range c {
			records = append(records, c.record(n+1, i))
		}
	}
	return records
}

func (c race) record(number, i int) record {
	row, s := c[i], c[i].shape()
	fields := record{
		numberField("race", figure(number)),
		numberField("rank", unlessZero(row.Rank)),
		boolField("tied", c.tied(i)),
	}
	for _, p := range parameters {
		fields = append(fields, p.field(row))
	}
	return append(append(fields, timingFields(row.Time)...),
		numberField("relative_time", c.relative(i)),
		numberField("lookups", figure(row.Lookups)),
		numberField("misses", figure(row.Misses)),
		numberField("conflict_misses", row.conflicts()),
		numberField("bytes_per_entry", unlessZero(row.BytesPerEntry)),
		numberField("size", s.size),
		numberField("members", s.members),
		numberField("load", s.load),
		numberField("avg_chain", s.avgChain),
		numberField("max_chain", s.maxChain),
		numberField("avg_collisions", s.avgCollisions),
		numberField("max_collisions", s.maxCollisions),
	)
}

// lastFields end a row's record, after those that JSON and CSV write differently.
func (r Row) lastFields() record {
	p99, longest := r.latency()
	return record{
		mix.field(r), skew.field(r),
		numberField("inserts", figure(r.Inserts)),
		numberField("refused_inserts", figure(r.Refused)),
		numberField("p99_ns", p99),
		numberField("max_ns", longest),
	}
}

func (t Trace) counts() record {
	return record{
		textField("format", t.Format),
		numberField("references", figure(t.References)),
		numberField("pages", figure(t.Pages)),
		numberField("relations", figure(t.Relations)),
	}
}

func (t Trace) pageSize() field { return numberField("page_size", unlessZero(float64(t.PageSize))) }
func (t Trace) warmup() field   { return numberField("warmup", figure(t.Warmup)) }

// record leaves out the counts, whose keys differ from finding to finding.
func (e Evidence) record(first Evidence) record {
	fields := record{textField("case", e.Case), textField("name", e.Name)}
	return append(append(fields, timingFields(e.Time)...),
		numberField("relative_time", figure(e.over(first).Median)),
		numberField("published", unlessZero(e.Published.Value)),
		textField("published_unit", string(e.Published.Unit)),
		numberField("published_relative_time", e.Published.over(first.Published)),
	)
}

func (e Evidence) counts() record {
	var fields record
	for _, c := range e.Counts {
		fields = append(fields, numberField(c.Key, figure(c.Value)))
	}
	return fields
}

func (i Item) record() record {
	return record{textField("name", i.Name), textField("about", i.About)}
}
