package trace

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// badTraces also seed the fuzzers.
var badTraces = []struct {
	options Options
	text    string
	want    string
}{
	{Options{}, "", "the trace is empty"},
	{Options{}, "\n \r\n", "the trace is empty"},
	{Options{}, bufferHeader, "line 1: this pg_buffercache trace ends without a page reference"},
	{Options{}, walStart + "COMMIT\n" + walEnd, "line 2: this pg_waldump trace ends without a page reference"},
	{Options{Format: "oracleGeneral"}, "", "this oracleGeneral trace ends without a page reference"},

	{Options{}, walInsert + "oops\n", `line 2: "oops" is not a pg_waldump line`},
	{Options{}, walInsert + walStart[:40], "line 2: the record is cut off"},
	{Options{}, walInsert + walInsert[:len(walInsert)-3], `line 2: the block reference "blkref #0: rel 1663/5/16384 blk" is not`},
	{Options{}, walInsert[len(walStart):] + walInsert, `line 1: "INSERT off 1, blkref #0: rel 1663/5/16384 blk 7" is neither a title nor`},
	{Options{}, walStart + "X, blkref #0: rel 1/2/3 blk 7x\n", "line 1: the block reference"},
	{Options{}, walStart + "X, blkref #0: rel 1/2 blk 7\n", "line 1: the block reference"},
	{Options{}, walStart + "X, blkref #0: rel 1/2/3 fork up blk 7\n", `line 1: fork "up" is not main`},
	{Options{}, walStart + "X, blkref #0: rel 1/2/3 blk 4294967296\n", `line 1: block "4294967296" is out of range; it must be from 0 to 4294967295`},
	{Options{}, walInsert + walStart + "\x00\n", "line 2: the line has a zero byte"},
	{Options{}, "WAL statistics between 0/1 and 0/2:\nType    N   (%)  Record size  (%)  FPI size\n" + walEnd, "line 2: these are pg_waldump's statistics"},

	{Options{}, bufferHeader + "1,2,3,4,0,5\n", `line 2: the table has 9 fields, and "1,2,3,4,0,5" has 6`},
	{Options{}, bufferHeader + "1,2,3,4,0,5,f,1,0,9\n", "line 2: the table has 9 fields"},
	{Options{}, bufferHeader + "1,2,3,4,0,,f,1,0\n", `line 2: relblocknumber "" is not a whole number`},
	{Options{}, bufferHeader + "1,2,3,4,0,1.000,f,1,0\n", `line 2: relblocknumber "1.000" is not a whole number`},
	{Options{}, bufferHeader + "1,2,3,4,4,5,f,1,0\n", `line 2: fork "4" is not`},
	{Options{}, bufferHeader + "1,-2,3,4,0,5,f,1,0\n", `line 2: relfilenode "-2" is out of range`},
	{Options{}, bufferHeader + "Total,2,3,4,0,5,,1,0\n", `line 2: bufferid "Total"`},
	{Options{}, bufferHeader + "1,2,3,4,0,5,\"f,1,0\n" + bufferRows, `line 2: extraneous or missing " in quoted-field`},
	{Options{}, "relfilenode,relblocknumber,relfilenode\n1,2,3\n", "line 1: columns 1 and 3 are both named relfilenode; choose by number, as in --columns"},
	{Options{}, "-[ RECORD 1 ]--+--\nbufferid | 1\n", `line 1: this is psql's expanded display; run the query again after \x off`},

	{Options{}, bufferHeader + bufferRows + "ERROR:  canceling statement\n", "line 6: the table has 9 fields"},
	{Options{}, bufferHeader + "1,x,y,x,x,x,,,\n", `line 2: reltablespace "y" is not a whole number`},

	{Options{}, tagHeader + "1663,5,16384,0,7\n1663,5,16\n", "line 3: the table has 5 fields"},
	{Options{}, tagHeader + "#N/A,5,7,0,7\n", `line 2: tablespace "#N/A" is not a whole number`},
	{Options{}, tagHeader + "1663,5,orders,0,7\n", `line 2: relation "orders" is not a whole number`},
	{Options{}, "<<2>>\n5,1663,16384,0,7\n", "line 2: the file promises 2 blocks and has 1"},
	{Options{}, "<<1>>\n5,1663,16384,0\n", "line 2: a line of autoprewarm.blocks has 5 fields"},
	{Options{}, recordsHeader + "0/1,0/2,0/0,7,Heap\n", "line 2: the table has 11 fields"},
	{Options{}, "block_ref\nblkref #0: rel 1/2/3 blk 4\noops\n", `line 3: "oops" is not a block_ref`},
	{Options{}, `pread64(3</t.db>, "", 4096, x) = 4096`, `line 1: offset "x" is not a whole number`},
	{Options{}, `pread64(4096, 0) = 4096`, "line 1: the call of pread64 does not start with a descriptor"},
	{Options{}, `pread64(3</d/base/5/7.99999>, "", 8192, 0) = 8192`, "line 1: the read ends at block 13107068928, past the last"},
	{Options{}, `read(3</t.db>, "", 4096) = 4096`, "line 1: this strace trace has no pread64 or preadv"},
	{Options{}, "% time     seconds  usecs/call     calls    errors syscall\n", "line 1: these are strace's statistics"},

	{Options{}, "1\n\n2x\n", `line 3: id "2x" is not a whole number`},
	{Options{}, "2x\n1\n", `line 1: "2x" is neither a title nor a line of the ids trace`},
	{Options{}, "-1\n", `line 1: id "-1" is out of range`},
	{Options{}, "18446744073709551616\n", "line 1: id \"18446744073709551616\" is out of range"},
	{Options{}, "1 1 0 0\n2 1 0\n", "line 2: an ARC line has 4 fields"},
	{Options{}, "1 -1 0 0\n", `line 1: block count "-1" is out of range`},
	{Options{}, "18446744073709551615 2 0 0\n", "line 1: 2 blocks from block 18446744073709551615 run past"},
	{Options{}, "1,2,3,4\n", "line 1: \"1,2,3,4\" could be an ARC line or a row of another table; say --format arc"},
	{Options{}, "time\tid\tsize\top\n1\t2\t3\t4\n", "line 2: \"1\\t2\\t3\\t4\" could be an ARC line"},
	{Options{}, "1 1 120 0\n2 2 64 1\n", "line 1: \"1 1 120 0\" could be an ARC line"},
	{Options{}, "1 7 0 512\n2 9 0 64\n3 7 0 512\n", "line 1: \"1 7 0 512\" could be an ARC line"},
	{Options{Columns: "offset=1", SectorSize: 512}, "18014398509481984\n", `line 1: offset "18014398509481984" is out of range`},
	{Options{}, msrRows + "1,hm,0,Trim,0,1,1\n", `line 4: type "Trim" is not Read or Write`},
	{Options{}, "1,hm,0,Read,-8,1,1\n", `line 1: offset "-8" is out of range`},
	{Options{}, "1,,0,Read,0,1,1\n", "line 1: the host is empty"},

	{Options{}, "time,lbn\n1,2\n", `line 1: "time,lbn" starts no known format; for a table, say which fields name a page, as in --columns`},
	{Options{Columns: "lba"}, "time,lbn\n1,2\n", `line 1: format csv starts with a header or a row that has the columns given to --columns`},
	{Options{Columns: "lbn"}, "op,lbn\nR\nW,7\n", `line 2: the table has 2 fields, and "R" has 1`},
	{Options{Columns: "offset=2"}, "l 1fff0000\n", `line 1: offset "1fff0000" is not a whole number in decimal digits, or in hexadecimal after 0x`},
	{Options{}, "1\n0x10000000000000000\n", `line 2: id "0x10000000000000000" is out of range`},
	{Options{}, "1\n0x\n", `line 2: id "0x" is not a whole number`},
	{Options{Columns: "fork=1,block=2"}, "0,4294967296\n", `line 1: block "4294967296" is out of range`},
	{Options{Format: "ids"}, walInsert, "line 1: format ids starts with one id"},

	{Options{}, oracle(1) + "x", "record 2: the record is cut off after 1 of its 24 bytes"},
	{Options{Format: "ids"}, oracle(1), "this is binary data, and format ids is text"},
	{Options{Format: "oracleGeneral"}, strings.Repeat("1\n", 12), "this is text, and oracleGeneral is binary"},
	{Options{}, strings.Repeat("\x00", 48), "this is binary data of no known format"},
	{Options{}, strings.Repeat("\x01\x02\x03", 16), "this is binary data of no known format"},
	{Options{}, "\x04\x22\x4d\x18\x00", "this is an lz4 archive; unpack"},

	{Options{}, "0 4000000000 0 0\n", "line 1: a run of 4000000000 pages: the trace passes the limit of 100000000 distinct pages; " +
		"raise it with --max-pages, or read a prefix with --first N"},
	{Options{}, "1,hm,0,Read,9223372036854775807,9223372036854775807,1\n", "line 1: a run of 1125899906842625 pages"},
	{Options{MaxPages: 2}, "1\n2\n1\n3\n", "line 4: the trace passes the limit of 2 distinct pages"},
	{Options{MaxReferences: 2}, "1\n1\n1\n", "line 3: the trace passes the limit of 2 references; raise it with --max-references"},
	{Options{MaxReferences: 5}, "0 3 0 0\n0 3 0 1\n", "line 2: a run of 3 pages: the trace passes the limit of 5 references"},
	{Options{MaxLine: 3}, "123\r\n1234\n", "line 2: the line passes the limit of 3 bytes; raise it with --max-line"},
	{Options{MaxLine: 9, Columns: "b"}, "a,b\n\"x\n" + strings.Repeat("y\n", 9), "line 2: a quote is still open where the line passes the limit"},
}

func TestBadTracesAreRefusedWithPlaceAndCause(t *testing.T) {
	for _, c := range badTraces {
		trace, err := Load(t.Context(), stdin(c.text), c.options)
		assert.ErrorContains(t, err, "standard input: "+c.want)
		assert.Nil(t, trace)
	}
}

func TestAnArchiveCutAnywhereIsRefused(t *testing.T) {
	for _, text := range []string{"10\n20\n30\n", oracle(1, 2)} {
		for _, whole := range []string{gzipped(t, text), zstded(t, text), xzed(t, text), bzipped102030} {
			for n := range len(whole) {
				_, err := Load(t.Context(), stdin(whole[:n]), Options{})
				require.Error(t, err, n)
				if n >= magicSize {
					require.ErrorContains(t, err, "archive is cut off", n)
				}
			}
		}
	}
	_, err := Load(t.Context(), stdin(string(builtIn[:len(builtIn)/2])), Options{})
	assert.Regexp(t, `line \d{4,}: the gzip archive is cut off`, err)

	damaged := []byte(gzipped(t, "10\n20\n"))
	damaged[len(damaged)-5]++
	_, err = Load(t.Context(), stdin(string(damaged)), Options{})
	assert.ErrorContains(t, err, "the gzip archive is damaged")
}

func TestAWALSegmentGetsTheCommandToRun(t *testing.T) {
	segment := make([]byte, 8192)
	binary.LittleEndian.PutUint32(segment, 0x0002_D118)
	binary.LittleEndian.PutUint32(segment[32:], 16<<20)
	binary.LittleEndian.PutUint32(segment[36:], 8192)
	const name = "000000010000000000000001"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), segment, 0o600))
	t.Chdir(dir)

	_, err := Load(t.Context(), Source{Path: name}, Options{})
	require.ErrorContains(t, err, "pg_waldump "+name+" > wal.txt")
	_, err = Load(t.Context(), stdin(gzipped(t, string(segment))), Options{Format: "pg_waldump"})
	require.ErrorContains(t, err, "pg_waldump SEGMENT > wal.txt")
}

// endless repeats a text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func TestLimitsStopAnEndlessInput(t *testing.T) {
	from := func(text string) Source { return Source{Path: "-", Stdin: &endless{text: strings.Repeat(text, 1000)}} }
	_, err := profile(t.Context(), from("1"), Options{MaxLine: 1 << 20})
	require.ErrorContains(t, err, "--max-line")
	_, err = profile(t.Context(), from("1\n"), Options{MaxReferences: 9999})
	require.ErrorContains(t, err, "--max-references")
	_, err = profile(t.Context(), from("prose\n"), Options{})
	require.ErrorContains(t, err, "starts no known format")
	p, err := profile(t.Context(), from("1\n"), Options{First: 9999})
	require.NoError(t, err)
	assert.EqualValues(t, 9999, p.References)
}

func TestHugeRunsAreRefusedBeforeAnyIsExpanded(t *testing.T) {
	for text, want := range map[string]string{
		"0 4000000000 0 0\n": "line 1: .*--max-pages",
		"50000000 50000000 0 0\n0 60000000 0 1\n7 7 0 2\n99999999 2 0 3\n0 1 0 4\n": "line 4: .*--max-pages",
		"1,a,0,Read,0,500000000000,1\n1,b,0,Read,0,500000000000,1\n":                "line 2: .*--max-pages",
		strings.Repeat("0 1000000 0 0\n", 2000):                                     "line 1001: .*--max-references",
	} {
		err := visitAll(t.Context(), text, func(event) { t.Fatal("expanded") })
		assert.Regexp(t, want, err)
	}
}

func TestThePageLimitHoldsAcrossQueues(t *testing.T) {
	text := strings.Repeat("0 2 0 0\n", mostQueued) + "1 1 0 0\n2 1 0 0\n1 1 0 0\n"
	_, err := Load(t.Context(), stdin(text), Options{MaxPages: 2})
	require.ErrorContains(t, err, fmt.Sprintf("line %d: the trace passes the limit of 2 distinct pages", mostQueued+2))
}

func TestTracesAtALimitAreRead(t *testing.T) {
	requireReads(t, "5 2 0 0\n5 1 0 1\n", Options{MaxLine: 7, MaxPages: 2, MaxReferences: 3}, blocks(5, 6, 5))
	requireReads(t, "9 1 0 0\n0 4000000000 0 1\nbroken", Options{First: 3, MaxReferences: 3}, blocks(9, 0, 1))
	requireReads(t, "5\n", Options{First: 3}, blocks(5))
	requireReads(t, "5;1;0;0\n", Options{Format: "arc"}, blocks(5))
}

func TestWrongCalls(t *testing.T) {
	for args, want := range map[string]string{
		"--format pg_waldmp":               `did you mean "pg_waldump"? Choose from strace, recording, `,
		"--format csv":                     "--format csv needs --columns",
		"--format arc --columns 1":         "--columns goes with --format csv",
		"--columns blok=1":                 `did you mean "block"?`,
		"--columns a,b":                    `"a" is not ROLE=COLUMN`,
		"--columns block=0":                `block is "0"`,
		"--columns block=":                 `block is ""`,
		"--columns block=1,block=2":        "block is given twice",
		"--columns relation=1":             "exactly one of block, offset and key",
		"--columns block=1,key=2":          "exactly one of block, offset and key",
		"--columns block=1,size=2":         "size needs offset",
		"--columns offset=1,fork=2":        "fork needs block",
		"--first -1":                       "--first is -1; it must be from 1",
		"--max-pages 1073741825":           "--max-pages is 1073741825; it must be from 1 to 1073741824",
		"--page-size -8 --max-line 100000": "--page-size is -8",
	} {
		var o Options
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		o.AddFlags(flags)
		require.NoError(t, o.Check())
		require.Equal(t, Options{}.withDefaults(), o)
		require.NoError(t, flags.Parse(strings.Fields(args)))
		assert.ErrorContains(t, o.Check(), want)
		_, err := Load(t.Context(), Source{}, o)
		assert.Equal(t, o.Check(), err)
	}
}
