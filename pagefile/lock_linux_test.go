package pagefile_test

import (
	"bufio"
	"io"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/pagefile"
)

func TestAWriterAndSQLiteKeepEachOtherOut(t *testing.T) {
	sqlite, err := exec.LookPath("sqlite3")
	if err != nil {
		t.Skip(err)
	}
	c := pagefile.Config{Path: copyOf(t, "words.db"), PageSize: 1024}
	r := newRig(t, c)
	out, err := exec.Command(sqlite, c.Path, "DELETE FROM words").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), "database is locked")
	require.NoError(t, r.Close())

	shell := exec.CommandContext(t.Context(), sqlite, c.Path)
	in, err := shell.StdinPipe()
	require.NoError(t, err)
	results, err := shell.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, shell.Start())
	_, err = io.WriteString(in, "BEGIN; SELECT count(*) FROM words;\n")
	require.NoError(t, err)
	count, err := bufio.NewReader(results).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "300\n", count)
	_, err = pagefile.Open(c)
	require.ErrorIs(t, err, pagefile.ErrLocked)
	require.NoError(t, in.Close())
	require.NoError(t, shell.Wait())
}
