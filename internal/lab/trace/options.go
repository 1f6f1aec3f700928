package trace

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/pflag"
)

// Options says how to read a trace. Zero fields mean defaults.
type Options struct {
	Format        string // the name of one of Formats; by default the content decides
	Columns       string // ROLE=COLUMN pairs, which select the csv format
	PageSize      int64  // bytes; by default the trace tells, or it is PostgreSQL's
	SectorSize    int64  // bytes in the unit of a table's offsets; by default 1
	SizeUnit      int64  // bytes in the unit of a table's sizes; by default 1
	Files         List   // globs, one of which a file's name or path must match
	Where         List   // COLUMN=VALUE pairs that a table's row must have
	First         int64  // stop after this many references
	MaxLine       int64  // bytes
	MaxReferences int64
	MaxPages      int64 // distinct
}

// defaultPageSize is PostgreSQL's.
const defaultPageSize = 8192

// Flags that messages point to.
const (
	flagSectorSize    = "sector-size"
	flagSizeUnit      = "size-unit"
	flagFiles         = "files"
	flagWhere         = "where"
	flagFirst         = "first"
	flagMaxLine       = "max-line"
	flagMaxReferences = "max-references"
	flagMaxPages      = "max-pages"
)

// A setting is a numeric option and its flag.
type setting struct {
	value         *int64
	flag          string
	initial, most int64
	usage         string
}

func (o *Options) settings() []setting {
	return []setting{
		{&o.PageSize, "page-size", 0, 1 << 30, "`bytes` in a page (default: what the trace shows, else 8192)"},
		{&o.SectorSize, flagSectorSize, 0, 1 << 30, "`bytes` in the unit of a table's offsets, such as 512 (default 1)"},
		{&o.SizeUnit, flagSizeUnit, 0, 1 << 30, "`bytes` in the unit of a table's sizes, such as 512 (default 1)"},
		{&o.First, flagFirst, 0, math.MaxInt64, "read only the first `n` references"},
		{&o.MaxLine, flagMaxLine, 64 << 20, 1 << 30, "refuse a line of more than `n` bytes"},
		{&o.MaxReferences, flagMaxReferences, 1_000_000_000, math.MaxInt64, "refuse a trace of more than `n` references"},
		{&o.MaxPages, flagMaxPages, 100_000_000, mostPages, "refuse a trace of more than `n` distinct pages"},
	}
}

// AddFlags binds a flag to each option.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Format, "format", "",
		"the trace's `format`, if its content does not tell; see \"bufmap list\"")
	flags.StringVar(&o.Columns, "columns", "",
		"read any CSV, given `pairs` of ROLE=COLUMN such as relation=file,block=3")
	flags.Var(&o.Where, flagWhere, "only a table's rows that have `COLUMN=VALUE`; may be repeated")
	flags.Var(&o.Files, flagFiles, "only files whose name or path matches the `glob`; may be repeated")
	for _, s := range o.settings() {
		flags.Int64Var(s.value, s.flag, s.initial, s.usage)
	}
}

// Check reports what is wrong with the options whatever the trace.
func (o Options) Check() error {
	for _, s := range o.settings() {
		if *s.value < 0 || *s.value > s.most {
			return fmt.Errorf("--%s is %d; it must be from 1 to %d, or 0 for the default", s.flag, *s.value, s.most)
		}
	}
	_, filterErr := newFilter(o)
	_, err := candidates(o)
	return cmp.Or(filterErr, err)
}

func (o Options) withDefaults() Options {
	for _, s := range o.settings() {
		*s.value = cmp.Or(*s.value, s.initial)
	}
	return o
}
