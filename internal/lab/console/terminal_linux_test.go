package console

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// A stream is a file to write to, and a way to close it and read what was written.
type stream struct {
	*os.File
	written func() string
}

func streamBetween(t *testing.T, reader, writer *os.File) stream {
	return stream{writer, func() string {
		require.NoError(t, writer.Close())
		text, _ := io.ReadAll(reader) // A terminal ends with EIO.
		require.NoError(t, reader.Close())
		return string(text)
	}}
}

func terminal(t *testing.T) stream {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip(err)
	}
	require.NoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	return streamBetween(t, master, slave)
}

func pipe(t *testing.T) stream {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	return streamBetween(t, reader, writer)
}

func file(t *testing.T) stream {
	writer, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	reader, err := os.Open(writer.Name())
	require.NoError(t, err)
	return streamBetween(t, reader, writer)
}

func warnings(s stream) int { return strings.Count(s.written(), "take care") }

func TestAWarningComesOnceWhereBothStreamsGo(t *testing.T) {
	for name, open := range map[string]func(*testing.T) stream{"terminal": terminal, "pipe": pipe, "file": file} {
		for _, format := range []string{"table", "json"} {
			both := open(t)
			require.NoError(t, Output{both.File, both.File, format, ""}.Produce("inspect", conclude))
			assert.Equal(t, 1, warnings(both), "%s to a %s", format, name)
		}
	}
}

func TestTheTerminalIsWarnedOfAReportThatGoesElsewhere(t *testing.T) {
	for _, c := range []struct {
		name, format string
		stdout       func(*testing.T) stream
		want         int
	}{
		{"> file", "table", file, 1},
		{"| jq", "json", pipe, 1},
		{"| less", "table", pipe, 0},
	} {
		stdout, stderr := c.stdout(t), terminal(t)
		require.NoError(t, Output{stdout.File, stderr.File, c.format, ""}.Produce("inspect", conclude))
		assert.Equal(t, 1, warnings(stdout), c.name)
		assert.Equal(t, c.want, warnings(stderr), c.name)
	}
}

func TestOutputFitsATerminalAndIsWholeInAPipe(t *testing.T) {
	sentence := strings.Repeat("word ", 60) + "end"
	work := func(r *report.Report, progress func(float64)) error {
		progress(0.5)
		r.Warnings, r.Conclusions = []string{sentence}, []string{sentence}
		return nil
	}
	for name, write := range map[string]func(w io.Writer){
		"table":   func(w io.Writer) { require.NoError(t, Output{w, w, "table", ""}.Produce("sweep", work)) },
		"warning": func(w io.Writer) { require.NoError(t, Output{io.Discard, w, "json", ""}.Produce("sweep", work)) },
		"error":   func(w io.Writer) { Complain(w, sentence) },
		"help":    func(w io.Writer) { Help(w, "  --flag  "+sentence) },
	} {
		for columns, want := range map[uint16]int{0: 80, 60: 60, 80: 80, 120: 120} {
			tty := terminal(t)
			require.NoError(t, unix.IoctlSetWinsize(int(tty.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: columns}))
			write(tty.File)
			widest := 0
			for line := range strings.FieldsFuncSeq(tty.written(), func(c rune) bool { return c == '\r' || c == '\n' }) {
				widest = max(widest, text.Width(line))
			}
			assert.InDelta(t, want-2, widest, 2, "%s in %d columns", name, columns)
		}
		piped := pipe(t)
		write(piped.File)
		assert.Contains(t, piped.written(), sentence, name)
	}
}
