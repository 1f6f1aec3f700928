package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func loadFile(t *testing.T, name string, o Options) *Trace {
	t.Helper()
	trace, err := Load(t.Context(), Source{Path: filepath.Join("testdata", name)}, o)
	require.NoError(t, err)
	return trace
}

func counts(s Summary) string { return fmt.Sprint(s.Format, " ", s.References, " ", s.Pages) }

func TestRealTracesOfReads(t *testing.T) {
	for file, want := range map[string]string{
		"pg15-scans-probe.csv.gz":    "tags 99405 2011",
		"pg15-two-clients.strace.gz": "strace 5376 1758",
		"probe-gdb-pg15.txt.xz":      "tags 1022 74",
	} {
		trace := loadFile(t, file, Options{})
		assert.Equal(t, want, counts(trace.Summary))
		assert.Empty(t, trace.Warnings, file)
		assert.Empty(t, trace.SizingCaveat, file)
	}
}

func TestSQLiteMissesAsItsOwnCounterSays(t *testing.T) {
	trace := loadFile(t, "sqlite-zipf.strace.gz", Options{})
	assert.EqualValues(t, 4096, trace.PageSize)
	assert.False(t, trace.PageSizeAssumed)
	assert.Equal(t, "/srv/app/t.db", trace.RelationName(trace.Tags[0].RelFile))
	assert.Nil(t, trace.Clients)
	p := trace.Profile()
	for frames, want := range map[int]int{100: 19011, 500: 12467, 2000: 5254} {
		assert.InEpsilon(t, want, p.Misses(frames), 0.01)
	}
}

func TestTheProbeAmongGDBsLines(t *testing.T) {
	trace, err := Load(t.Context(), stdin(`[Thread debugging using libthread_db enabled]
0x00007f98a5928ef3 in epoll_wait (epfd=8, events=0x55bed864c068, maxevents=1, timeout=4000) at epoll_wait.c:30
30	../sysdeps/unix/sysv/linux/epoll_wait.c: No such file or directory.
Breakpoint 1 at 0x55bed23e570d
1663,5,16384,0,4294967295
Program received signal SIGUSR1, User defined signal 1.
Breakpoint 1, ReadBuffer_common (smgr=0x1, "a, forkNum=MAIN_FORKNUM, blockNum=0, mode=RBM_NORMAL) at bufmgr.c:832
832	in bufmgr.c
1663,5,16384,0,4294967295
1663,5,16384,0,7
[Inferior 1 (process 8786) exited normally]
`), Options{})
	require.NoError(t, err)
	assert.Equal(t, "tags 3 3", counts(trace.Summary))
	assert.Equal(t, []Kind{Create, Create, Read}, trace.Kinds)
	assert.EqualValues(t, 1, trace.Profile().Misses(8))
	assert.Empty(t, trace.Warnings)
	assert.Empty(t, trace.SizingCaveat)
}

func TestAColumnOfPidsGivesClients(t *testing.T) {
	trace := requireReads(t, "pid,"+tagHeader+"70,1663,5,16384,0,7\n70,1664,0,1262,2,9\n9,1663,5,16384,0,7\n", Options{}, readTags)
	assert.Equal(t, []uint32{0, 0, 1}, trace.Clients)
}

func TestCaveats(t *testing.T) {
	const fiveColumns = "reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber\n1663,5,7,0,1\n1663,5,7,0,2\n"
	distinct := tagHeader
	for block := range surelyRepeats {
		distinct += fmt.Sprintf("1663,5,7,0,%d\n", block)
	}
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{}, walInsert + walEnd, "WAL holds only writes and no reads"},
		{Options{}, blockInfoRows, "WAL holds only writes and no reads"},
		{Options{}, recordsRows, "WAL holds only writes and no reads"},
		{Options{}, bufferRows, "pg_buffercache is a snapshot"},
		{Options{}, fiveColumns, "pg_buffercache is a snapshot"},
		{Options{}, fiveColumns + fiveColumns, "pg_buffercache is a snapshot"},
		{Options{}, distinct, "no page comes twice"},
		{Options{}, "<<1>>\n5,1663,7,0,1\n", "autoprewarm.blocks is a snapshot"},
		{Options{Columns: "offset=1,size=2"}, "0,4096\n8,4096\n16,512\n", "the offsets were taken for bytes, but look like sectors"},
		{Options{Columns: "offset=1,size=2"}, "0,16\n1600,8\n4096,1024\n", "the offsets and sizes were taken for bytes, but look like sectors"},
		{Options{Columns: "offset=1,size=2"}, "0,8\n4096,8\n8192,1\n", "the offsets and sizes were taken for bytes, but look like sectors"},
		{Options{Columns: "offset=1,size=2"}, "8,512\n520,512\n1032,520\n", "the offsets and sizes were taken for bytes, but look like sectors"},
		{Options{Columns: "offset=lba"}, "lba\n8\n16\n", "the offsets were taken for bytes, but look like sectors"},
		{Options{SectorSize: 512}, "7\n", "--sector-size has no effect"},
	} {
		trace, err := Load(t.Context(), stdin(c.text), c.options)
		require.NoError(t, err)
		if c.options == (Options{}) {
			assert.Empty(t, trace.Warnings, c.text)
			assert.Contains(t, trace.SizingCaveat, "standard input: "+c.want)
		} else if assert.Len(t, trace.Warnings, 1, c.text) {
			assert.Contains(t, trace.Warnings[0], "standard input: "+c.want)
		}
	}
}

func TestOnlyAnEarlyEndOfWALIsWarnedOf(t *testing.T) {
	const at = "pg_waldump: error: error in WAL record at 0/1000028: "
	for remark, want := range map[string]string{
		at + "invalid record length at 0/1000068: wanted 24, got 0":                                                    "",
		at + "invalid record length at 0/1000068: expected at least 24, got 0":                                         "",
		at + "invalid magic number 0000 in WAL segment 000000010000000000000001, LSN 0/1002000, offset 8192":           "",
		at + "unexpected pageaddr 0/2000 in log segment 000000010000000000000001, offset 8192":                         "",
		"pg_waldump: Fehler: Fehler in WAL-Eintrag bei 0/1: ungültige Datensatzlänge bei 0/2: 24 erwartet, 0 erhalten": "",
		at + "invalid record length at 0/1000068: wanted 24, got 10":                                                   "damage",
		at + "invalid magic number 4142 in log segment 000000010000000000000001, offset 8192":                          "damage",
		at + "record with incorrect prev-link 7/7 at 0/1000068":                                                        "damage",
		at + "incorrect resource manager data checksum in record at 0/1000068":                                         "damage",
		`pg_waldump: error: could not find file "000000010000000000000002": No such file or directory`:                 "ran out of segments",
	} {
		warnings := requireReads(t, walInsert+remark, Options{}, postgresTags[:1]).Warnings
		if want == "" {
			assert.Empty(t, warnings)
			continue
		}
		require.Len(t, warnings, 1, remark)
		assert.Contains(t, warnings[0], want)
		assert.Contains(t, warnings[0], fmt.Sprintf("%q", remark))
	}
}

func TestAwkwardInputs(t *testing.T) {
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{"lrb-four-columns.txt", Options{Columns: "block=2"}, "csv 5 3"},
		{"sector-offsets.csv", Options{Columns: "offset=lbn,size=size", PageSize: 4096, SectorSize: 512}, "csv 3 3"},
		{"waldump-newline-in-name.txt", Options{}, "pg_waldump 2 1"},
		{"waldump-stops-on-damage.txt", Options{}, "pg_waldump 1 1"},
		{"comment-header.csv", Options{Columns: "key=3"}, "csv 3 2"},
		{"psql-csv-timing.txt", Options{}, "pg_buffercache 2 2"},
		{"psql-border2-no-header.txt", Options{}, "pg_buffercache 2 2"},
		{"walinspect-block-ref.txt", Options{}, "pg_get_wal_records_info 2 2"},
	} {
		assert.Equal(t, c.want, counts(loadFile(t, "inputs/"+c.file, c.options).Summary), c.file)
	}
	for file, want := range map[string]string{
		"lrb-four-columns.txt": "could be an ARC line or a row of another table",
		"long-window.zst":      "needs a window past the limit of 512 MiB",
	} {
		_, err := Load(t.Context(), Source{Path: "testdata/inputs/" + file}, Options{})
		require.ErrorContains(t, err, want)
	}
	assert.Equal(t, "autoprewarm 270 270", counts(loadFile(t, "autoprewarm-pg15.blocks.bz2", Options{}).Summary))
}

func TestARCLinesAreStillKnown(t *testing.T) {
	requireReads(t, "1 1 0 0\n2 1 0 0\n3 1 0 0\n", Options{}, blocks(1, 2, 3))
	requireReads(t, "1 1 0 7\n2 1 0 8\n", Options{}, blocks(1, 2))
	requireReads(t, "9 1 5 0\n2 1 5 1\n", Options{}, blocks(9, 2))
}

// The files are one table of buffers and one stretch of WAL, whose names have
// line breaks and separators, as psql and pg_waldump print them.
func TestPsqlsStylesReadAlike(t *testing.T) {
	for pattern, references := range map[string]int{"buffers-*": 5, "records-*": 16} {
		files, err := filepath.Glob("testdata/psql/" + pattern)
		require.NoError(t, err)
		require.Greater(t, len(files), 5)
		var first *Trace
		for _, file := range files {
			trace := loadFile(t, "psql/"+filepath.Base(file), Options{})
			if first == nil {
				first = trace
			}
			assert.Len(t, trace.Refs, references, file)
			assert.Equal(t, first.Refs, trace.Refs, file)
			assert.Equal(t, first.Tags, trace.Tags, file)
		}
	}
}

func TestRelationsKeepTheirNames(t *testing.T) {
	for _, c := range []struct{ columns, text, want string }{
		{"", msrRows, "hm/0 hm/0 web/0 hm/1"},
		{"database=1,relation=2,block=3", "shop,orders,7\n5,16384,7\n", "shop/orders 5/16384"},
		{"2", "1,7\n", onlyRelation},
	} {
		trace, err := Load(t.Context(), stdin(c.text), Options{Columns: c.columns})
		require.NoError(t, err)
		assert.Equal(t, c.want, strings.Join(relationNames(trace), " "))
	}
}

func TestProgressFollowsAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ids")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("1234567\n", 100_000)), 0o600))
	var shares []float64
	_, err := Load(t.Context(), Source{Path: path, Progress: func(done float64) { shares = append(shares, done) }}, Options{})
	require.NoError(t, err)
	assert.True(t, slices.IsSorted(shares))
	assert.Less(t, shares[0], 0.2)
	assert.Greater(t, shares[len(shares)-1], 0.8)
}

func TestByteRangesInTheRightUnitEarnNoWarning(t *testing.T) {
	const ranges, sectors = "offset=1,size=2", "0,16\n1600,8\n4096,1024\n"
	for _, c := range []struct {
		options Options
		text    string
		pages   int64
	}{
		{Options{Columns: ranges, SectorSize: 512, SizeUnit: 512}, sectors, 66},
		{Options{Columns: ranges, SectorSize: 1}, sectors, 1},
		{Options{Columns: ranges}, "0,4096\n8192,512\n", 2},
		{Options{Columns: ranges}, "24,16\n4096,4096\n8192,4096\n", 2}, // a header, and pages
		{Options{Columns: ranges}, "0,5001\n5001,7777\n", 2},           // records of any length
		{Options{Columns: "offset=1"}, "8\n16\n", 1},
	} {
		trace, err := Load(t.Context(), stdin(c.text), c.options)
		require.NoError(t, err)
		assert.Empty(t, trace.Warnings, c.text)
		assert.Equal(t, c.pages, trace.Pages, c.text)
	}
}

func TestHexadecimalReadsAsDecimalDoes(t *testing.T) {
	for _, c := range []struct{ columns, decimal, hexadecimal string }{
		{"", "255\n010\n18446744073709551615\n", "0xff\n0XA\n0xFFFFFFFFFFFFFFFF\n"},
		{"", "16 2 0 0\n", "0x10 0x2 0 0\n"},
		{"", "1663,5,7,1,31\n", "0x67f,0x5,0x7,0x1,0x1f\n"},
		{"block=2", "r,536805376\n", "r,0x1fff0000\n"},
		{"offset=2,size=3", "l 536805376 16384\n", "l 0x1fff0000 0x4000\n"},
	} {
		want, err := Load(t.Context(), stdin(c.decimal), Options{Columns: c.columns})
		require.NoError(t, err)
		got, err := Load(t.Context(), stdin(c.hexadecimal), Options{Columns: c.columns})
		require.NoError(t, err)
		assert.Equal(t, want.Summary, got.Summary, c.hexadecimal)
		assert.Equal(t, want.Tags, got.Tags, c.hexadecimal)
	}
}
