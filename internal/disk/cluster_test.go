package disk_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
)

func TestEveryWayIntoARunningCluster(t *testing.T) {
	cluster, home, otherDisk := dirtest.NewCluster(t), t.TempDir(), t.TempDir()
	require.NoError(t, os.MkdirAll(cluster.Dir+"/pg_multixact/offsets", 0o700))
	dirtest.Link(t, otherDisk, cluster.Dir+"/pg_tblspc/16400")
	dirtest.Link(t, cluster.Dir+"/pg_multixact", home+"/inside")
	dirtest.Link(t, cluster.Dir+"/pg_tblspc/16400", home+"/through")
	dirtest.Link(t, filepath.Join("..", "inside", "offsets"), home+"/sub/relative")
	dirtest.Link(t, "loop", home+"/loop")
	t.Chdir(home)
	inside := []string{
		cluster.Dir, cluster.Dir + "/pg_multixact/offsets", cluster.Dir + "/new/folder", cluster.Dir + "/pg_tblspc/16400/PG_15/5",
		"inside", "inside/offsets/0000", "through/PG_15", "sub/relative",
	}
	for _, path := range inside {
		assert.NoError(t, disk.CheckNoServer(path), path)
	}
	cluster.Start()
	for _, path := range inside {
		assert.ErrorIs(t, disk.CheckNoServer(path), disk.ErrLocked, path)
	}
	require.NoError(t, os.WriteFile("postmaster.pid", nil, 0o600))
	for _, path := range []string{"data", "loop/data", cluster.Dir + "/../beside"} {
		assert.NoError(t, disk.CheckNoServer(path), path)
	}
}
