//go:build unix

package console

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/report"
)

func conclude(r *report.Report, _ func(float64)) error {
	r.Warnings, r.Conclusions = []string{"take care"}, []string{"the new answer"}
	return nil
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestAFailedWriteLeavesTheEarlierPageWhole(t *testing.T) {
	folder := t.TempDir()
	var stdout strings.Builder
	o := Output{&stdout, io.Discard, "table", filepath.Join(folder, "report.html")}
	require.NoError(t, os.WriteFile(o.Page, []byte("the old answer"), 0o666))

	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	err := o.Produce("inspect", conclude)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	require.ErrorIs(t, err, syscall.EFBIG)
	assert.ErrorContains(t, err, "report.html")
	assert.Equal(t, "the old answer", content(t, o.Page))
	assert.Contains(t, stdout.String(), "the new answer")
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestAClosedOutputDoesNotStopThePage(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	o := Output{writer, writer, "json", filepath.Join(t.TempDir(), "report.html")}
	require.NoError(t, o.Produce("inspect", conclude))
	assert.Contains(t, content(t, o.Page), "the new answer")
	require.NoError(t, writer.Close())
}

func TestAPageKeepsItsLinkAndItsPermissions(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink("private.html", "link.html"))
	o := Output{io.Discard, io.Discard, "table", "link.html"}
	require.NoError(t, o.Produce("inspect", conclude))
	require.NoError(t, os.Chmod("private.html", 0o600))
	require.NoError(t, o.Produce("replay", conclude))

	assert.Contains(t, content(t, "private.html"), "bufmap replay")
	info, err := os.Stat("private.html")
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}
