package pgtest_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/pgtest"
)

func TestClusterIsPrivateAndLeavesNothing(t *testing.T) {
	t.Setenv("PGOPTIONS", "-c work_mem=9MB")
	c := pgtest.New(t, "work_mem=5MB")
	require.Equal(t, "5MB||"+c.Dir, c.MustSQL(t,
		"SELECT current_setting('work_mem'), current_setting('listen_addresses'), current_setting('unix_socket_directories')"))

	_, err := c.SQL("SELECT no_such_column; SELECT 1")
	require.ErrorContains(t, err, "no_such_column")

	require.NoError(t, c.Stop())
	require.FileExists(t, filepath.Join(c.DataDir, "PG_VERSION"))
	require.NoFileExists(t, filepath.Join(c.DataDir, "postmaster.pid"))
	require.NoError(t, c.Close())
	require.NoDirExists(t, c.Dir)
}
