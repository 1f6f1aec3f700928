package smgr_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/killtest"
	"github.com/bufmap/bufmap/internal/testutil/pgtest"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/smgr"
)

// The relations cover each kind of folder and each fork. Freezing sets the hint
// bits, which could otherwise change in memory without reaching the files.
const postgresSchema = `
CREATE EXTENSION pageinspect;
SET allow_in_place_tablespaces = on;
CREATE TABLESPACE elsewhere LOCATION '';
CREATE TABLE heap (id int PRIMARY KEY, note text);
INSERT INTO heap SELECT g, md5(g::text) FROM generate_series(1, 5000) g;
CREATE TABLE moved TABLESPACE elsewhere AS SELECT * FROM heap LIMIT 1000;
CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY);
VACUUM FREEZE heap, moved, pg_authid;
CHECKPOINT;`

// A row is a page's tag and its bytes.
const postgresPages = `
SELECT coalesce(nullif(c.reltablespace, 0), d.dattablespace),
       CASE WHEN c.relisshared THEN 0 ELSE d.oid END,
       pg_relation_filenode(c.oid), number, block,
       encode(get_raw_page(name, fork, block), 'hex')
FROM (VALUES ('heap', 'main', 0), ('heap', 'fsm', 1), ('heap', 'vm', 2), ('heap_pkey', 'main', 0),
             ('moved', 'main', 0), ('unlogged_pkey', 'init', 3), ('pg_authid', 'main', 0)) f (name, fork, number)
JOIN pg_class c ON c.oid = name::regclass
JOIN pg_database d ON d.datname = current_database(),
generate_series(0, pg_relation_size(c.oid, fork) / 8192 - 1) block`

func TestPagesEqualPageinspect(t *testing.T) {
	if killtest.Emulated() {
		t.Skip("the server's control file has the host's byte order")
	}
	t.Parallel()
	pg := pgtest.New(t, "autovacuum=off")
	control, err := os.ReadFile(filepath.Join(pg.DataDir, "global", "pg_control"))
	require.NoError(t, err)
	if version := binary.NativeEndian.Uint32(control[8:]); version > math.MaxUint16 {
		t.Skip("the server has another byte order, as it does under an emulator")
	}
	pg.MustSQL(t, postgresSchema)
	rows := strings.Split(pg.MustSQL(t, postgresPages), "\n")

	_, err = smgr.Open(smgr.Config{Dir: pg.DataDir})
	require.ErrorIs(t, err, smgr.ErrLocked)
	_, err = smgr.Open(smgr.Config{Dir: pg.DataDir, ReadOnly: true, SegmentPages: 5})
	require.ErrorContains(t, err, "SegmentPages is 5, but the folder was created with 131072")
	s, err := smgr.Open(smgr.Config{Dir: pg.DataDir, ReadOnly: true, MaxOpenFiles: 2})
	require.NoError(t, err)
	pool := newPool(t, s, 16)
	sizes := map[mapping.Tag]uint32{} // by a fork's first block
	for _, row := range rows {
		var tag mapping.Tag
		var want string
		_, err := fmt.Sscanf(row, "%d|%d|%d|%d|%d|%s", &tag.Tablespace, &tag.Database, &tag.Relation, &tag.Fork, &tag.Block, &want)
		require.NoError(t, err)
		page, err := pool.Get(t.Context(), tag)
		require.NoError(t, err)
		page.RLock()
		got := hex.EncodeToString(page.Bytes())
		page.RUnlock()
		page.Release()
		require.Equal(t, want, got, "%+v", tag)
		tag.Block = 0
		sizes[tag]++
	}
	require.Len(t, sizes, 7)
	require.NotZero(t, pool.Stats().Evictions)
	for tag, want := range sizes {
		r, err := s.Relation(tag.RelFile)
		require.NoError(t, err)
		got, err := r.Size(tag.Fork)
		require.NoError(t, err)
		require.Equal(t, want, got, "%+v", tag)
	}
	require.NoError(t, pool.Close())
	require.NoError(t, s.Close())

	require.NoError(t, pg.Stop())
	s, err = smgr.Open(smgr.Config{Dir: pg.DataDir})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.NoFileExists(t, filepath.Join(pg.DataDir, "bufmap_format"))

	// A copy of only the relations has no record of its sizes, but its pages state theirs.
	require.NoError(t, os.Remove(filepath.Join(pg.DataDir, "PG_VERSION")))
	s, err = smgr.Open(smgr.Config{Dir: pg.DataDir, ReadOnly: true})
	require.NoError(t, err)
	require.NoError(t, s.Close())
}
