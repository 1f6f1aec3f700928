package trace

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryTextReadsTheSameHoweverItIsSaved(t *testing.T) {
	lineEnds := func(end string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, "\n", end) }
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			s, err := unicode.UTF16(order, mark).NewEncoder().String(lineEnds("\r\n")(s))
			require.NoError(t, err)
			return s
		}
	}
	powerShell := utf16(unicode.LittleEndian, unicode.UseBOM)
	for name, save := range map[string]func(string) string{
		"CRLF":                lineEnds("\r\n"),
		"CR":                  lineEnds("\r"),
		"CR CR LF":            lineEnds("\r\r\n"),
		"blank lines":         lineEnds("\n\n \n"),
		"empty rows":          lineEnds("\n,,,\n"),
		"trailing spaces":     lineEnds("  \n"),
		"no last newline":     func(s string) string { return strings.TrimSuffix(s, "\n") },
		"DOS end of file":     func(s string) string { return s + dosEndOfFile },
		"byte-order mark":     func(s string) string { return byteOrderMark + s },
		"title":               func(s string) string { return "Caf\xe9 pages, Tuesday\n\n# exported\n" + s },
		"UTF-16":              powerShell,
		"UTF-16 big-endian":   utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 with no mark": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"gzip":                func(s string) string { return gzipped(t, s) },
		"zstd":                func(s string) string { return zstded(t, s) },
		"xz":                  func(s string) string { return xzed(t, s) },
		"pzstd":               func(s string) string { return zstdSkippable + "\x01\x00\x00\x00x" + zstded(t, s) },
		"gzip of UTF-16":      func(s string) string { return gzipped(t, powerShell(s)) },
	} {
		for _, s := range samples {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				assert.Equal(t, s.format, requireReads(t, save(s.text), s.options(), s.want).Format)
			})
		}
	}
}

// render prints each field through format, with a separator between.
func render(rows [][]string, format, separator string) string {
	var b strings.Builder
	for _, row := range rows {
		fields := make([]string, len(row))
		for i, field := range row {
			fields[i] = fmt.Sprintf(format, field)
		}
		b.WriteString(strings.Join(fields, separator) + "\n")
	}
	return b.String()
}

func TestEveryTableReadsTheSameInEveryDialect(t *testing.T) {
	for _, s := range samples {
		if slices.Contains([]string{"pg_waldump", "ids", "arc", "strace", "recording", "autoprewarm"}, s.format) {
			continue
		}
		rows, err := csv.NewReader(strings.NewReader(s.text)).ReadAll()
		require.NoError(t, err)
		aligned := func(rows [][]string) string { return render(rows, " %16s ", "|") }
		dialects := map[string]string{
			"semicolons":         render(rows, "%s", ";"),
			"tabs":               render(rows, "%s", "\t"),
			"quotes":             render(rows, "%q", ","),
			"quotes and tabs":    render(rows, "%q", "\t"),
			"quotes and spaces":  render(rows, "%q", "; "),
			"trailing separator": strings.ReplaceAll(render(rows, "%s", ";"), "\n", ";\n"),
			"unaligned":          render(rows, "%s", "|") + "(3 rows)\n",
			"framed":             strings.ReplaceAll(render(rows, "| %s ", ""), "\n", "|\n") + "+---+---+\n",
			"fenced":             "```\n" + s.text + "```\n",
			"timed":              s.text + "Time: 1234.567 ms (00:01.235)\n",
			"aligned":            aligned(rows) + "(3 Zeilen)\n\n",
		}
		if !slices.ContainsFunc(rows[0], func(field string) bool { return isInteger([]byte(field)) }) {
			header, body := rows[:1], rows[1:]
			var reversed [][]string
			for _, row := range rows {
				reversed = append(reversed, slices.Clone(row))
				slices.Reverse(reversed[len(reversed)-1])
			}
			dialects["reordered"] = render(reversed, "%q", ",")
			dialects["upper case"] = strings.ToUpper(render(header, "%s", ";")) + render(body, "%s", ";")
			dialects["dated title"] = "2026-01-02 10:00\n" + s.text
			dialects["echoed query"] = "db=# SELECT 1, " + strings.Join(header[0], ", ") + ", 2 FROM t;\n" + aligned(rows)
			dialects["ruled"] = aligned(header) + "-----+-----\n" + aligned(body) + "(3 rows)\n\n"
			dialects["boxed"] = "┌──┬──┐\n" + render(header, "│%s", "") + "├──┼──┤\n" + render(body, "│%s", "") + "└──┴──┘\n"
			dialects["two results"] = aligned(header) + "--+--\n" + aligned(body[:1]) + "(1 row)\n\n" +
				aligned(header) + "--+--\n" + aligned(body[1:]) + "(2 rows)\n"
		}
		if s.name == "probe" { // Under that header, results in which no page repeats are snapshots.
			delete(dialects, "two results")
		}
		for name, text := range dialects {
			t.Run(name+"/"+s.name, func(t *testing.T) {
				assert.Equal(t, s.format, requireReads(t, text, s.options(), s.want).Format)
			})
		}
	}
}

func TestOtherPostgresOutput(t *testing.T) {
	for name, text := range map[string]string{
		"COPY's nulls":           "1\t16384\t1663\t5\t0\t7\tf\t5\t0\n2" + strings.Repeat("\t\\N", 8) + "\n",
		"no border":              strings.ReplaceAll(bufferHeader+"--- ---\n1,16384,1663,5,0,7,f,5,0\n2\n", ",", "  "),
		"a data frame's floats":  bufferHeader + "1,16384.0,1663.0,5.0,0.0,7.0,f,5.0,0.0\n",
		"an unquoted separator":  blockInfoHeader + "0/1,0/2,0/0,0,1663,5,16384,0,7,0,XLOG,FPI,1,0,0,1,{HAS_HOLE,APPLY},off: 1, flags: 0,,\n",
		"grep of --bkp-details":  "\tblkref #0: rel 1663/5/16384 fork main blk 7\n",
		"pg_xlogdump's last say": walInsert + "pg_xlogdump: FATAL:  error in WAL record at 0/1: record with zero length at 0/2\n",
		"a logical message":      "rmgr: LogicalMessage len, desc: MESSAGE prefix \"blkref #\"\n" + walInsert,
		"a line of megabytes":    walStart + strings.Repeat("catcache 7 ", 1<<18) + ", blkref #0: rel 1663/5/16384 blk 7\n",
	} {
		t.Run(name, func(t *testing.T) {
			assert.Empty(t, requireReads(t, text, Options{}, postgresTags[:1]).Warnings)
		})
	}
}
