package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

const builtInFile = "partitions-pg15.waldump.gz"

func TestRealTracesGiveTheirExpectedCounts(t *testing.T) {
	expected, err := os.ReadFile("testdata/expected.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(expected)), "\n")[1:]
	require.Len(t, rows, 10)
	for _, row := range rows {
		file, want, _ := strings.Cut(strings.TrimSpace(row), "\t")
		t.Run(file, func(t *testing.T) {
			source := Source{Path: filepath.Join("testdata", file)}
			if file == builtInFile {
				source = Source{}
			}
			p, err := profile(t.Context(), source, Options{})
			require.NoError(t, err)
			assert.Equal(t, want, fmt.Sprintf("%d\t%d\t%d\t%d\t%d", p.References, p.Pages, p.Relations, p.Misses(128), p.Misses(1024)))
			assert.Empty(t, p.Warnings)

			trace, err := Load(t.Context(), source, Options{Format: p.Format})
			require.NoError(t, err)
			assert.Equal(t, p, trace.Profile())
		})
	}
}

func TestSamples(t *testing.T) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			trace := requireReads(t, s.text, s.options(), s.want)
			assert.Equal(t, s.format, trace.Format)
			assert.Empty(t, trace.Warnings)
			requireReads(t, s.text, Options{Format: strings.ToUpper(s.format), Columns: s.columns}, s.want)
		})
	}
}

func TestOracleGeneral(t *testing.T) {
	ids := []uint64{7, 1<<32 + 7, 0, 1<<64 - 1, 7}
	for _, text := range []string{oracle(ids...), gzipped(t, oracle(ids...)), zstded(t, oracle(ids...))} {
		trace := requireReads(t, text, Options{}, blocks(ids...))
		assert.Equal(t, Summary{Name: "standard input", Format: "oracleGeneral", References: 5, Pages: 4, Relations: 1, PageSize: 8192, PageSizeAssumed: true}, trace.Summary)
	}
	// A time that reads as a byte-order mark, and a record that only the flag vouches for.
	requireReads(t, "\xff\xfe"+oracle(7)[2:], Options{}, blocks(7))
	requireReads(t, oracle(7)[:oracleNextUse]+"anything", Options{Format: "oracleGeneral"}, blocks(7))
}

func TestAnErrorThatWrapsEOFIsNoEnd(t *testing.T) {
	lost := fmt.Errorf("connection lost: %w", io.EOF)
	for _, text := range []string{"", "1\n2\n", oracle(1, 2), strings.Repeat(oracle(7), 100), gzipped(t, "1\n2\n"), zstded(t, "1\n2\n")} {
		_, err := Load(t.Context(), Source{Path: "-", Stdin: io.MultiReader(strings.NewReader(text), iotest.ErrReader(lost))}, Options{})
		assert.ErrorContains(t, err, "connection lost", "%q", text)
	}
}

func TestUnwantedRowsNeedNotParseHoweverMany(t *testing.T) {
	text := strings.Repeat("7,write,?\n", 2*mostTitleLines) + "8,read,5\nend\n9,read,6\n"
	assert.Empty(t, requireReads(t, text, Options{Columns: "3", Where: "2=read"}, blocks(5, 6)).Warnings)
}

func TestARelationMayBeNamedTotal(t *testing.T) {
	trace, err := Load(t.Context(), stdin("total,1\nusers,2\nGrand Total,3\n\n"), Options{Columns: "relation=1,block=2"})
	require.NoError(t, err)
	assert.Equal(t, []string{"total", "users"}, relationNames(trace))
	assert.Len(t, trace.Warnings, 2)
}

func TestTwoHostsWithTheSameDiskHaveDistinctPages(t *testing.T) {
	trace, err := Load(t.Context(), stdin("1,hm,0,Read,0,512,1\n2,web,0,Read,0,512,1\n3,hm,0,Write,512,512,1\n"), Options{})
	require.NoError(t, err)
	assert.Equal(t, []uint32{0, 1, 0}, trace.Refs)
	assert.EqualValues(t, 2, trace.Relations)
}

func TestColumns(t *testing.T) {
	for _, c := range []struct {
		options Options
		text    string
		want    []mapping.Tag
	}{
		{Options{Columns: "lbn"}, "time,lbn\n1,7\n", blocks(7)},
		{Options{Columns: "lbn"}, "lbn\n7\n", blocks(7)},
		{Options{Columns: "2"}, "1 7 x\n2  8 y\n", blocks(7, 8)},
		{Options{Columns: "2"}, "1,5;7;2,5\n", blocks(7)},
		{Options{Columns: "2"}, "a;b,7\n", blocks(7)},
		{Options{Columns: "block=b"}, "note,b\n\"two\n\nlines, \"\"quoted\"\"\",7\nx,8\n", blocks(7, 8)},
		{Options{Columns: "key=k"}, "k\nb\n007\n7\nk\nb\n", blocks(firstLabel, firstLabel+1, 7, firstLabel+2, firstLabel)},
		{Options{Columns: "key=k"}, "k\nb\n2147483648\n", blocks(firstLabel, firstLabel+1)},
		{Options{Columns: "key=1"}, "#go,1\nNULL,2\n#go,3\n", blocks(firstLabel, firstLabel+1, firstLabel)},
		{Options{Columns: "lbn"}, "# lbn,op\n7,R\n", blocks(7)},
		{Options{Columns: "1"}, "| 7 | R |\n+---+---+\n", blocks(7)},
		{Options{Columns: "offset=1,size=2", SectorSize: 512}, "15,1024\n", blocks(0, 1)},
		{Options{Columns: "offset=1"}, "8191\n8192\n", blocks(0, 1)},
		{Options{Columns: "offset=1,size=2", PageSize: 512}, "1023,514\n", blocks(1, 2, 3)},
		{
			Options{Columns: "Tablespace=s, database=d, relation=3, fork=f, block=b"},
			"s,d,r,f,b\n1,2,3,4,5\n", []mapping.Tag{tag(1, 2, 3, 4, 5)},
		},
	} {
		t.Run(c.options.Columns, func(t *testing.T) { requireReads(t, c.text, c.options, c.want) })
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct{ text, columns, want string }{
		{"My trace\n\nsecond title\n7\n", "", `line 1 and 1 more: skipped above the data: "My trace"`},
		{"7 1 0 0\n9 0 0 1\n", "", "line 2: skipped a request of size 0"},
		{msrRows + "1,hm,0,Read,0,0,1\n", "", "line 4: skipped a request of size 0"},
		{"relfilenode,relblocknumber,reldatabase\n1,2,3\n", "", "line 1: the header lacks reltablespace, relforknumber"},
		{bufferHeader + bufferRows + "(4 rows)\nTime: 0.6 ms\n", "", "line 7: skipped outside the table"},
		{walInsert + walEnd + walInsert, "", "line 3: a second dump starts"},
		{"a,b\nx,\ny,7\n", "b", "line 2: skipped a row in which every chosen column is empty"},
		{"7\nZeit: 1,5 ms\n8\n", "", "line 2: skipped outside the table"},
		{"a,b\n1,7\nCOPY 1\nNOTICE:  done\n", "b", "line 3 and 1 more: skipped outside the table"},
		{"1,a\n# 2,b\n", "key=2", "line 2: skipped a comment"},
		{"7 1 0 0\n# half way\n", "", "line 2: skipped a comment"},
		{"#time,key\n1,a\n", "key=2", "line 1: skipped above the data"},
		{"a,b\nx,NULL\ny,7\n", "b", "line 2: skipped a row in which every chosen column is empty"},
		{"key,op\nk,get\n", "key=1", "line 1: read as a row; if it is a header"},
	} {
		trace, err := Load(t.Context(), stdin(c.text), Options{Columns: c.columns})
		require.NoError(t, err, c.text)
		warnings := trace.Warnings
		require.Len(t, warnings, 1, c.text)
		assert.Contains(t, warnings[0], "standard input: "+c.want)
	}
}

func TestSources(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "wal.txt")
	_, err := Load(t.Context(), Source{Path: missing}, Options{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Equal(t, 1, strings.Count(err.Error(), missing))

	_, err = Load(t.Context(), Source{Path: t.TempDir()}, Options{})
	require.ErrorContains(t, err, "this is a folder")

	broken := errors.New("the disk failed")
	_, err = Load(t.Context(), Source{Path: "-", Stdin: io.MultiReader(strings.NewReader("1\n2\n3"), iotest.ErrReader(broken))}, Options{})
	require.ErrorIs(t, err, broken)
	require.ErrorContains(t, err, "line 3")

	trace, err := Load(t.Context(), Source{Path: "-", Stdin: iotest.OneByteReader(strings.NewReader(gzipped(t, "1\n") + gzipped(t, "2\n")))}, Options{})
	require.NoError(t, err)
	assert.Equal(t, blocks(1, 2), trace.Tags)
}

func TestCancellingEndsAWaitForInput(t *testing.T) {
	for _, sent := range []string{"", strings.Repeat("1\n", headSize)} {
		synctest.Test(t, func(t *testing.T) {
			silent, w := io.Pipe()
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				synctest.Wait()
				cancel()
			}()
			_, err := profile(ctx, Source{Path: "-", Stdin: io.MultiReader(strings.NewReader(sent), silent)}, Options{})
			require.ErrorIs(t, err, context.Canceled)
			require.NoError(t, w.Close())
		})
	}
}

func visitAll(ctx context.Context, text string, visit func(event)) error {
	r, err := Open(ctx, stdin(text), Options{})
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = r.read(visit)
	return err
}

func TestCancellingEndsALongRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	visits := 0
	err := visitAll(ctx, "0 1000000 0 0\n", func(event) {
		visits++
		cancel()
	})
	require.ErrorIs(t, err, context.Canceled)
	assert.LessOrEqual(t, visits, pollEvery)
}
