package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/reflog"
)

// A Format is a kind of trace.
type Format struct{ Name, About string }

// A parser reads the rest of an input, from its current line.
type parser func(in *input, out *tally) error

// A match says that a line starts a trace of some format, and how to read on. The zero
// match says that it does not.
type match struct {
	parse  parser
	header bool // the line names columns, so whatever is above it is no data
}

// after returns the match with something to do before it parses.
func (m match) after(prepare func(in *input, out *tally)) match {
	return match{header: m.header, parse: func(in *input, out *tally) error {
		prepare(in, out)
		return m.parse(in, out)
	}}
}

// warning returns the match with a warning about the matched line.
func (m match) warning(text string) match {
	return m.after(func(in *input, _ *tally) { in.warn(text) })
}

type format struct {
	Format
	// match is offered each line until some format takes one. It is nil for
	// the binary format.
	match func(line []byte, o Options) match
	// starts describes the line that match takes.
	starts string
	// caveat, if any, says why no trace of the format can size a pool.
	caveat string
}

// Formats that the code names.
const (
	formatStrace      = "strace"
	formatBufferCache = "pg_buffercache"
	formatTags        = "tags"
	formatOracle      = "oracleGeneral"
	formatARC         = "arc"
	formatCSV         = "csv"
)

// formats is in order of precedence.
var formats = []format{
	{
		Format{formatStrace, "strace's lines for pread64 and preadv"},
		matchStrace, "a system call, such as pread64(3</srv/t.db>, ...", "",
	},
	{
		Format{"recording", "what a bufpool.Pool's Record wrote"},
		matchRecording, `a header, whose first word is "` + reflog.Magic + `"`, "",
	},
	{
		Format{"pg_get_wal_records_info", "rows of pg_walinspect's function, or only their block_ref"},
		matchRecordsInfo, "a header that has block_ref, or a row of SELECT *", caveatWAL,
	},
	{
		Format{"pg_waldump", "pg_waldump's text, with or without --bkp-details"},
		matchWaldump, `a record, which starts with "rmgr:"`, caveatWAL,
	},
	{
		Format{"pg_get_wal_block_info", "rows of pg_walinspect's function, as CSV or as psql prints them"},
		matchBlockInfo, postgresStarts, caveatWAL,
	},
	{
		Format{formatTags, "rows of tablespace, database, relation, fork and block, as from PostgreSQL's probe"},
		matchTags, "a header that has tablespace, database, relation, fork and block, or a row of those", "",
	},
	{
		Format{formatBufferCache, "rows of the view, as CSV or as psql prints them"},
		matchBufferCache, postgresStarts, formatBufferCache + caveatSnapshot,
	},
	{
		Format{"autoprewarm", "pg_prewarm's file autoprewarm.blocks"},
		matchPrewarm, "a count of blocks, such as <<128>>", "autoprewarm.blocks" + caveatSnapshot,
	},
	{
		Format{"ids", "one page id a line, as in the LIRS traces"},
		matchIDs, "one id", "",
	},
	{
		Format{formatOracle, "libCacheSim's binary records of 24 bytes"},
		nil, "", "",
	},
	{
		Format{formatARC, "the ARC paper's .lis files: first block, count and two more fields"},
		matchARC, "a first block, a count and two more fields", "",
	},
	{
		Format{"msr", "MSR Cambridge CSV: byte ranges on the disks of several hosts"},
		matchMSR, "time, host, disk, Read or Write, offset, size and response time", "",
	},
	{
		Format{formatCSV, "any other table, with --columns to say which fields name a page"},
		matchCSV, "a header or a row that has the columns given to --columns and --where", "",
	},
}

func formatNamed(name string) format {
	return formats[slices.IndexFunc(formats, func(f format) bool { return f.Name == name })]
}

// Formats lists the formats that can be read.
func Formats() []Format {
	list := make([]Format, len(formats))
	for i, f := range formats {
		list[i] = f.Format
	}
	return list
}

func formatNames() []string {
	names := make([]string, len(formats))
	for i, f := range formats {
		names[i] = f.Name
	}
	return names
}

// candidates returns the formats that the options leave open.
func candidates(o Options) ([]format, error) {
	name := o.Format
	if o.Columns != "" {
		if _, err := parseColumns(o.Columns); err != nil {
			return nil, err
		}
		if name == "" {
			name = formatCSV
		}
	}
	if name == "" {
		return formats, nil
	}
	i := slices.IndexFunc(formats, func(f format) bool { return strings.EqualFold(f.Name, name) })
	switch {
	case i < 0:
		return nil, errtext.Unknown("format", name, formatNames())
	case formats[i].Name == formatCSV && o.Columns == "":
		return nil, errors.New("--format csv needs --columns, such as --columns relation=file,block=3")
	case formats[i].Name != formatCSV && o.Columns != "":
		return nil, fmt.Errorf("--columns goes with --format csv or with no --format, not with %s", name)
	}
	return formats[i : i+1], nil
}
