package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Every contestant's results are checked as it runs. No time is.
func TestEverySectionRuns(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), strings.Fields("-sizes 300 -large 1000 -rounds 1 -turn 20us"), &out))
	for _, want := range []string{
		"best peer / bufmap.Map", "best peer / bufmap LookupBatch", "scalar scan / vector scan", "ristretto", "pause ms",
		"1 change in 1,000 / no change", "pages a write call",
	} {
		assert.Contains(t, out.String(), want)
	}
	if os.Getenv("BUFMAP_REQUIRE_BOOST") == "1" {
		for _, ours := range []string{"bufmap.Map", "bufmap LookupBatch", "bufmap direct"} {
			assert.Contains(t, out.String(), "boost / "+ours)
		}
	}
	if os.Getenv("BUFMAP_REQUIRE_POSTGRES") == "1" {
		assert.Contains(t, out.String(), "C dynahash, 128 LWLocks / bufmap.SharedMap")
		assert.Contains(t, out.String(), "C:  dynahash / simplehash, hash_bytes")
	}
}

func TestBoostIsLeftOutWithANote(t *testing.T) {
	t.Setenv("CXX", filepath.Join(t.TempDir(), "absent"))
	var out strings.Builder
	require.NoError(t, run(t.Context(), strings.Fields("-only hit,miss -sizes 300 -rounds 1 -turn 20us"), &out))
	assert.Equal(t, 1, strings.Count(out.String(), "Left out: boost::unordered_flat_map"))
	assert.Contains(t, out.String(), "best peer / bufmap.Map")
	assert.NotContains(t, out.String(), "boost / ")
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"-only hits": `did you mean "hit"`,
		"-sizes 3":   "from 64 to",
		"-rounds 0":  "-rounds 0",
	} {
		assert.ErrorContains(t, run(t.Context(), strings.Fields(args), new(strings.Builder)), want)
	}
}
