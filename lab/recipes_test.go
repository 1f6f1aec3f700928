package lab

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/testutil/pgtest"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../docs/traces.md")
	require.NoError(t, err)
	return string(text)
}

// recipe returns the manual's command that runs a program under strace, and skips
// the test if that cannot be done here.
func recipe(t *testing.T, program string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs other programs")
	}
	if out, err := exec.Command("strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		t.Skipf("strace does not run: %v %s", err, out)
	}
	line := regexp.MustCompile(`(?m)^strace .* ` + program + ` .*$`).FindString(manual(t))
	require.NotEmpty(t, line)
	return line
}

// predict returns a policy's misses on a trace, which must earn no warning.
func predict(t *testing.T, policy string, frames int, path string) int {
	t.Helper()
	o := call(t.Context(), "", "inspect", "-o", "json", "--policy", policy, "--frames", strconv.Itoa(frames), path)
	require.Equal(t, exitOK, o.status, o.stderr)
	assert.Empty(t, o.stderr)
	var r struct{ Policies []struct{ Misses int } }
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &r))
	require.Len(t, r.Policies, 1)
	return r.Policies[0].Misses
}

func TestThePostgreSQLRecipePredictsTheServer(t *testing.T) {
	const frames = 512 // about a quarter of the table and its index
	tracer, settings, _ := strings.Cut(recipe(t, "postgres"), " postgres -c ")
	c := pgtest.New(t, "autovacuum=off")
	pgbench := func(args ...string) {
		out, err := c.Command("pgbench", args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	pgbench("--initialize", "--quiet")
	script := filepath.Join(c.Dir, "zipf.sql")
	require.NoError(t, os.WriteFile(script, []byte(`\set a 1 + permute(random_zipfian(0, 99999, 1.01), 100000, 7)
SELECT abalance FROM pgbench_accounts WHERE aid = :a;
`), 0o644))
	workload := func() {
		pgbench("--no-vacuum", "--client=2", "--transactions=3000", "--random-seed=1", "--file="+script)
	}

	require.NoError(t, c.Restart(slices.Insert(strings.Fields(tracer), 1, "-D"), append(strings.Split(settings, " -c "), "autovacuum=off")...))
	workload()

	// A backend reports its reads as it exits, and a stop waits for that.
	reads := func(settings ...string) int {
		require.NoError(t, c.Restart(nil, append(settings, "autovacuum=off")...))
		n, err := strconv.Atoi(c.MustSQL(t, "SELECT sum(blks_read) FROM pg_stat_database"))
		require.NoError(t, err)
		return n
	}
	before := reads(fmt.Sprint("shared_buffers=", frames))
	workload()
	counted := reads() - before

	predicted := predict(t, "postgres", frames, filepath.Join(c.Dir, "reads.txt"))
	t.Logf("the server read %d pages, and inspect says %d", counted, predicted)
	assert.InEpsilon(t, counted, predicted, 0.05)
}

func TestThePostgreSQLRecipeKnowsThePagesThatTheServerMakes(t *testing.T) {
	tracer, settings, _ := strings.Cut(recipe(t, "postgres"), " postgres -c ")
	c := pgtest.New(t)
	require.NoError(t, c.Restart(slices.Insert(strings.Fields(tracer), 1, "-D"), append(strings.Split(settings, " -c "), "autovacuum=off")...))
	pages, err := strconv.Atoi(c.MustSQL(t, `CREATE TABLE t(a int, b text);
INSERT INTO t SELECT i, repeat('x', 900) FROM generate_series(1, 12000) i;
SELECT count(DISTINCT (ctid::text::point)[0]) FROM t`))
	require.NoError(t, err)
	require.NoError(t, c.Stop())
	require.Greater(t, pages, 1000)
	assert.Less(t, predict(t, "postgres", 16_384, filepath.Join(c.Dir, "reads.txt")), pages/4, "only the catalogs are read")
}

// The count is of the reads that SQLite makes with a real cache.
func TestTheSQLiteRecipePredictsItsReads(t *testing.T) {
	const frames = 200
	command := recipe(t, "sqlite3")
	version, err := exec.Command("sqlite3", "--version").Output()
	if err != nil {
		t.Skip(err)
	}
	var minor int
	_, err = fmt.Sscanf(string(version), "3.%d", &minor)
	require.NoError(t, err)
	greps := regexp.MustCompile(`(?m)^grep .* reads.txt`).FindAllString(manual(t), -1)
	require.Len(t, greps, 2)

	t.Chdir(t.TempDir())
	shell := func(command string) string {
		out, err := exec.Command("sh", "-c", command).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	number := func(command string) int {
		n, err := strconv.Atoi(shell(command))
		require.NoError(t, err)
		return n
	}
	const count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) "
	for _, c := range []struct{ rows, bytes, lookups int }{{19_997, 100, 5000}, {101, 20_000, 1000}} {
		shell(fmt.Sprintf(`rm -f app.db; sqlite3 app.db 'CREATE TABLE t(a INTEGER PRIMARY KEY, b); `+count+
			`INSERT INTO t SELECT i, hex(zeroblob(%d)) FROM n'`, c.rows, c.bytes/2))
		queries := fmt.Sprintf(count+"SELECT sum((SELECT length(b) FROM t WHERE a = 1 + i * i * i %% %d)) FROM n;\n", c.lookups, c.rows)
		require.NoError(t, os.WriteFile("queries.sql", []byte(queries), 0o600))

		shell(strings.Replace(command, "cache_size=1", fmt.Sprint("cache_size=", frames), 1))
		counted := number("grep -c app.db reads.txt")

		shell(command)
		path, uncached := "reads.txt", 0
		if minor >= 45 {
			path, uncached = "cached.txt", number(greps[1])
			shell(greps[0] + " > " + path)
		}
		predicted := uncached + predict(t, "lru", frames, path)
		t.Logf("with rows of %d bytes SQLite 3.%d made %d reads, and the recipe says %d", c.bytes, minor, counted, predicted)
		assert.InEpsilon(t, counted, predicted, 0.05)
	}
}
