package pgtest

import (
	"errors"
	"os"
	"testing"
)

// requireVariable, set to 1, makes a missing PostgreSQL a failure.
const requireVariable = "BUFMAP_REQUIRE_POSTGRES"

// New starts a cluster, as [Start] does, that is closed when the test ends.
// Without PostgreSQL it skips the test, or fails it if the environment has
// BUFMAP_REQUIRE_POSTGRES=1.
func New(tb testing.TB, settings ...string) *Cluster {
	tb.Helper()
	c, err := Start(settings...)
	if errors.Is(err, ErrNotFound) && os.Getenv(requireVariable) != "1" {
		tb.Skipf("%v (%s=1 makes this a failure)", err, requireVariable)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := c.Close(); err != nil {
			tb.Error(err)
		}
	})
	return c
}

// MustSQL is [Cluster.SQL] for a test, which it fails on an error.
func (c *Cluster) MustSQL(tb testing.TB, script string) string {
	tb.Helper()
	out, err := c.SQL(script)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}
