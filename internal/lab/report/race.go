package report

import (
	"slices"
	"strings"
)

// A race is the rows that were timed in the same rounds, fastest first.
type race []Row

func (r *Report) races() []race {
	var races []race
	for _, rows := range runs(r.Rows, func(row Row) int { return row.Race }) {
		races = append(races, rows)
	}
	return races
}

// tied reports whether the row at i shares its rank.
func (c race) tied(i int) bool {
	rank := c[i].Rank
	return rank > 0 && (i > 0 && c[i-1].Rank == rank || i+1 < len(c) && c[i+1].Rank == rank)
}

// relative returns the time of the row at i over that of the fastest.
func (c race) relative(i int) figure { return quotient(c[i].Time, c[0].Time) }

// A parameter is something that was chosen for a row, and not measured. It is
// a name or a number.
type parameter struct {
	key    string
	name   func(Row) string
	number func(Row) figure
	// own is set for a setting of an outside strategy.
	own bool
}

// parameters are those that lead a record, in the order of its columns.
var parameters = []parameter{
	{key: "strategy", name: func(r Row) string { return r.Strategy }},
	{key: "hash", name: func(r Row) string { return r.Hash }},
	{key: "entries", number: func(r Row) figure { return unlessZero(r.Entries) }},
	{key: "fill", number: func(r Row) figure { return unlessZero(r.Fill) }},
	{key: "bank_size", number: func(r Row) figure { return unlessZero(r.BankSize) }},
	{key: "scan", name: func(r Row) string { return r.Scan }},
	{key: "partitions", number: func(r Row) figure { return unlessNil(r.Partitions) }},
	{key: "key", name: func(r Row) string { return r.Key }},
	{key: "workload", name: func(r Row) string { return r.Workload }},
	{key: "goroutines", number: func(r Row) figure { return unlessZero(r.Goroutines) }},
	{key: "policy", name: func(r Row) string { return r.Policy }},
	{key: "frames", number: func(r Row) figure { return unlessZero(r.Frames) }},
}

// These come later in a record, since CSV's columns keep their places.
var (
	headroom = parameter{key: "headroom", number: func(r Row) figure { return unlessZero(r.Headroom) }}
	mix      = parameter{key: "mix", name: func(r Row) string { return r.Mix }}
	skew     = parameter{key: "skew", number: func(r Row) figure { return unlessNil(r.Skew) }}
)

// parametersOf returns every parameter that the rows may have: those of the table,
// and then those of its load.
func parametersOf(rows []Row) []parameter {
	return parametersWith(ownParameters(rows))
}

// parametersWith puts the settings of outside strategies among our own parameters.
func parametersWith(own []parameter) []parameter {
	load := slices.IndexFunc(parameters, func(p parameter) bool { return p.key == "key" })
	return slices.Concat(parameters[:load], own, []parameter{headroom}, parameters[load:], []parameter{mix, skew})
}

func (p parameter) title() string {
	if p.own {
		return p.key
	}
	return words(p.key)
}

func words(key string) string { return strings.ReplaceAll(key, "_", " ") }

func (p parameter) field(r Row) field {
	if p.name != nil {
		return textField(p.key, p.name(r))
	}
	return numberField(p.key, p.number(r))
}

// show returns the row's value for people, or "" if it does not apply.
func (p parameter) show(r Row) string {
	if p.name != nil {
		return p.name(r)
	}
	return p.number(r).fixed(-1)
}

// varies reports whether it takes the parameter to tell the rows apart. One
// that has a single value, and that some strategies lack, does not vary.
func (p parameter) varies(rows []Row) bool {
	first := ""
	ofStrategy := map[string]string{}
	for _, row := range rows {
		value := p.show(row)
		if first == "" {
			first = value
		}
		if earlier, ok := ofStrategy[row.Strategy]; ok && earlier != value || value != "" && value != first {
			return true
		}
		ofStrategy[row.Strategy] = value
	}
	return false
}

// partition splits parameters into those that vary among the rows and the rest.
func partition(all []parameter, rows []Row) (varying, fixed []parameter) {
	for _, p := range all {
		if p.varies(rows) {
			varying = append(varying, p)
		} else {
			fixed = append(fixed, p)
		}
	}
	return varying, fixed
}

// heading states the values that the rows share.
func heading(fixed []parameter, rows []Row) string {
	var all, some []string
	for _, p := range fixed {
		i := slices.IndexFunc(rows, func(r Row) bool { return p.show(r) != "" })
		if i < 0 {
			continue
		}
		phrase := p.title() + " " + p.show(rows[i])
		if slices.ContainsFunc(rows, func(r Row) bool { return p.show(r) == "" }) {
			some = append(some, phrase)
		} else {
			all = append(all, phrase)
		}
	}
	text := strings.Join(all, ", ")
	if len(some) > 0 {
		text += " (where they apply: " + strings.Join(some, ", ") + ")"
	}
	return strings.TrimSpace(text)
}

func unlessNil[T int | int64 | float64](value *T) figure {
	if value == nil {
		return unknown
	}
	return figure(*value)
}

func (r Row) conflicts() figure { return unlessNil(r.Conflicts) }

// latency returns the nanoseconds of single operations, which are unknown unless they were timed.
func (r Row) latency() (p99, longest figure) {
	p99, _, _ = estimates(r.P99)
	longest, _, _ = estimates(r.Max)
	return p99, longest
}

func (r Row) conflictShare() figure { return r.conflicts() / figure(r.Lookups) }

func (r Row) refusedShare() figure { return figure(r.Refused) / unlessZero(float64(r.Inserts)) }

// A shape is a row's [mapping.Stats] as they are reported.
type shape struct {
	size, members, load                              figure
	avgChain, maxChain, avgCollisions, maxCollisions figure
}

func (r Row) shape() shape {
	s := r.Stats
	if s == nil {
		return shape{unknown, unknown, unknown, unknown, unknown, unknown, unknown}
	}
	return shape{
		figure(s.Size), figure(s.Members), share(s.Members, s.Size),
		share(s.TotalChain, s.Members), figure(s.MaxChain),
		share(s.TotalCollisions, s.Members), figure(s.MaxCollisions),
	}
}
