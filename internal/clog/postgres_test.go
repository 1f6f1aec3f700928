package clog

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/pgtest"
	"github.com/bufmap/bufmap/internal/slrucore"
)

// spendXIDs uses more than a segment of transaction numbers. Subtransactions are
// the cheapest way: each level of the recursion is one, and the deepest gives a
// number to all of them. Those from a random depth down abort.
const spendXIDs = `
CREATE UNLOGGED TABLE sink (n int);
CREATE FUNCTION nest(depth int, abort_at int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF depth = 0 THEN INSERT INTO sink VALUES (0); ELSE PERFORM nest(depth - 1, abort_at); END IF;
	IF depth = abort_at THEN RAISE division_by_zero; END IF;
EXCEPTION WHEN division_by_zero THEN NULL;
END $$;
SELECT setseed(0.5);
DO $$ BEGIN
	WHILE pg_current_xact_id()::text::bigint < %d LOOP
		PERFORM nest(20, (random() * 24)::int);
		IF random() < 0.1 THEN ROLLBACK; ELSE COMMIT; END IF;
	END LOOP;
END $$;
BEGIN; INSERT INTO sink VALUES (1); PREPARE TRANSACTION 'left in progress';
INSERT INTO sink VALUES (2);
CHECKPOINT;`

func TestAgreesWithPostgreSQL(t *testing.T) {
	cluster := pgtest.New(t, "autovacuum=off", "max_prepared_transactions=1", "synchronous_commit=off")
	cluster.MustSQL(t, fmt.Sprintf(spendXIDs, perSegment+2000))
	next, err := strconv.Atoi(cluster.MustSQL(t, "SELECT next_xid FROM (SELECT split_part(next_xid, ':', 2) FROM pg_control_checkpoint()) c(next_xid)"))
	require.NoError(t, err)
	// One letter a transaction, or a dash if it is too old for PostgreSQL to say.
	letters := cluster.MustSQL(t, fmt.Sprintf(
		"SELECT string_agg(coalesce(left(pg_xact_status(x::text::xid8), 1), '-'), '' ORDER BY x) FROM generate_series(%d, %d) x",
		FirstXID, next-1))
	require.Len(t, letters, next-int(FirstXID))

	theirs, ours := filepath.Join(cluster.DataDir, "pg_xact"), t.TempDir()
	reader := open(t, slrucore.Config{Dir: theirs, ReadOnly: true, Buffers: 16}, XID(next))
	writer := open(t, slrucore.Config{Dir: ours, Buffers: 16}, FirstXID)
	for i := range len(letters) {
		x, err := writer.Begin()
		s := InProgress
		if err == nil {
			s, err = reader.Status(x)
		}
		if err == nil && s != InProgress {
			err = writer.Set(x, s)
		}
		if err != nil || letters[i] != '-' && letters[i] != s.String()[0] {
			t.Fatalf("transaction %d is %v, and PostgreSQL says %c: %v", x, s, letters[i], err)
		}
	}
	assert.Equal(t, 1, strings.Count(letters, "i"))
	assert.Greater(t, strings.Count(letters, "a"), perSegment/10)
	assert.Greater(t, strings.Count(letters, "c"), perSegment/10)
	assert.Less(t, strings.Count(letters, "-"), 1000)

	// The same statuses, written by us, make the same files.
	require.NoError(t, writer.Close())
	for _, name := range []string{"0000", "0001"} {
		want, err := os.ReadFile(filepath.Join(theirs, name))
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(ours, name))
		require.NoError(t, err)
		assert.True(t, string(want) == string(got), "segment %s differs", name)
	}
}
