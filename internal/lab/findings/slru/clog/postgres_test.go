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

	"github.com/bufmap/bufmap/internal/slrucore"
	"github.com/bufmap/bufmap/internal/testutil/pgtest"
)

// A segment is a million transactions, so the cluster skips to the last page of
// its first one, and works on into the second page of the next.
const (
	resumeAt = perSegment - perPage
	stopAt   = perSegment + perPage + 1000
)

// workload spends numbers on transactions and on subtransactions, of which those
// from a random depth down abort. It leaves one transaction in progress, and
// lists the status of all, back to those of initdb. An empty line ends a command.
const workload = `CREATE TABLE sink (n int);

CREATE FUNCTION nest(depth int, abort_at int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF depth = 0 THEN INSERT INTO sink VALUES (0); ELSE PERFORM nest(depth - 1, abort_at); END IF;
	IF depth = abort_at THEN RAISE division_by_zero; END IF;
EXCEPTION WHEN division_by_zero THEN NULL;
END $$;

SELECT setseed(0.5);

DO $$ BEGIN
	WHILE pg_current_xact_id()::text::bigint < %[3]d LOOP
		PERFORM nest(8, (random() * 16)::int);
		IF random() < 0.1 THEN ROLLBACK; ELSE COMMIT; END IF;
	END LOOP;
END $$;

BEGIN; INSERT INTO sink VALUES (1); PREPARE TRANSACTION 'left in progress';

INSERT INTO sink VALUES (2);

COPY (
	SELECT x, pg_xact_status(x::text::xid8) FROM (
		SELECT generate_series(3, %[1]s) UNION ALL
		SELECT generate_series(%[2]d, pg_snapshot_xmax(pg_current_snapshot())::text::int - 1)
	) given_out(x) ORDER BY x
) TO '%[4]s';

`

// runWorkload leaves the cluster shut down, and returns a line for each of its
// transactions: the number, a tab and the status.
func runWorkload(t *testing.T, cluster *pgtest.Cluster) string {
	beforeSkip := cluster.MustSQL(t, "SELECT pg_current_xact_id()")
	require.NoError(t, cluster.Stop())
	out, err := cluster.Command("pg_resetwal", "-x", strconv.Itoa(resumeAt), cluster.DataDir).CombinedOutput()
	require.NoError(t, err, "%s", out)

	listing := filepath.Join(cluster.Dir, "statuses")
	backend := cluster.Command("postgres", "--single", "-j", "-F", "-c", "max_prepared_transactions=1", "postgres")
	backend.Stdin = strings.NewReader(fmt.Sprintf(workload, beforeSkip, resumeAt, stopAt, listing))
	out, err = backend.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.NotContains(t, string(out), "ERROR") // which does not end the backend
	out, err = os.ReadFile(listing)
	require.NoError(t, err)
	return string(out)
}

// statusNames are the words of pg_xact_status.
var statusNames = map[Status]string{InProgress: "in progress", Committed: "committed", Aborted: "aborted"}

func TestAgreesWithPostgreSQL(t *testing.T) {
	cluster := pgtest.New(t, "autovacuum=off")
	listing := runWorkload(t, cluster)

	theirs, ours := filepath.Join(cluster.DataDir, "pg_xact"), t.TempDir()
	reader := open(t, slrucore.Config{Dir: theirs, ReadOnly: true, Buffers: 2, BankSize: 2})
	writer := open(t, slrucore.Config{Dir: ours, Buffers: 2, BankSize: 2})
	seen := map[Status]int{}
	for line := range strings.Lines(listing) {
		number, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if number == strconv.Itoa(resumeAt) {
			writer.next = resumeAt
		}
		x := begin(t, writer)
		s := status(t, reader, x)
		// PostgreSQL has no answer for a transaction that every table has frozen.
		if number != fmt.Sprint(x) || want != statusNames[s] && want != `\N` {
			t.Fatalf("transaction %d is %v, and PostgreSQL says %q", x, s, line)
		}
		if want != `\N` {
			seen[s]++
		}
		if s != InProgress {
			require.NoError(t, writer.Set(x, s))
		}
	}
	assert.Equal(t, 1, seen[InProgress])
	assert.Greater(t, min(seen[Committed], seen[Aborted]), perPage/4)
	assert.Greater(t, seen[Committed]+seen[Aborted], stopAt-resumeAt-1)

	// The same statuses, written by us, make the same files.
	require.NoError(t, writer.cache.Close())
	for _, name := range []string{"0000", "0001"} {
		want, err := os.ReadFile(filepath.Join(theirs, name))
		require.NoError(t, err)
		got, err := os.ReadFile(filepath.Join(ours, name))
		require.NoError(t, err)
		assert.True(t, string(want) == string(got), "segment %s differs", name)
	}
}
