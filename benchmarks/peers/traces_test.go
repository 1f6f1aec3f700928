package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func replayFile(t *testing.T, name, text string) (string, error) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), zipped.Bytes(), 0o600))
	var out strings.Builder
	err = run(t.Context(), []string{"-only", "replacement", "-traces", dir}, &out)
	return out.String(), err
}

func TestEveryCacheMissesEachPageOfASmallTraceOnce(t *testing.T) {
	out, err := replayFile(t, "small.txt.gz", "1\n2\n1\n3\n2\n")
	require.NoError(t, err)
	for _, r := range replayers {
		assert.Regexp(t, r.name+" +3\n", out)
	}
	assert.Contains(t, out, "small at 64")
}

func TestBadTraces(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a.gz", "1\nx\n", `a.gz: line 2: "x" is no page number`},
		{"a.gz", "", "is empty"},
		{"a.txt", "1\n", "no file whose name ends in .gz"},
	} {
		_, err := replayFile(t, c.name, c.text)
		assert.ErrorContains(t, err, c.want)
	}
}
