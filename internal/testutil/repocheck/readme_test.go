package repocheck

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readmeProgram is what the README's snippets take for granted. Each goes in a
// block of its own, and its errors are checked, which it leaves to the reader.
const readmeProgram = `package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/bufmap/bufmap"
	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/filecache"
	"github.com/bufmap/bufmap/pagefile"
)

func main() {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	w.Create("a")
	w.Close()
	ctx, path, remote, size := context.Background(), os.Args[1], bytes.NewReader(zipped.Bytes()), int64(zipped.Len())
	{
		%s
	}
	{
		%s
	}
	{
		%s
		fmt.Println(archive.File[0].Name)
	}
}
`

func TestTheReadmeSnippetsRun(t *testing.T) {
	readme, err := os.ReadFile(root + "/README.md")
	require.NoError(t, err)
	setsErr := regexp.MustCompile(`(?m)^.*\berr :?= .*$`)
	var snippets []string
	for _, block := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		snippets = append(snippets, setsErr.ReplaceAllString(block[1], "$0\nif err != nil { panic(err) }"))
	}
	require.Len(t, snippets, 3)
	dir := t.TempDir()
	program := filepath.Join(dir, "main.go")
	require.NoError(t, os.WriteFile(program, fmt.Appendf(nil, readmeProgram, snippets[0], snippets[1], snippets[2]), 0o600))
	assert.Equal(t, "optimistic 7 true|hello|a", strings.Join(goLines(t, "run", program, filepath.Join(dir, "pages")), "|"))
}

func TestTheBuildTagsDemonstrationPrintsItsStrategy(t *testing.T) {
	readme, err := os.ReadFile(root + "/README.md")
	require.NoError(t, err)
	shown := regexp.MustCompile(`\$ go (run -tags bufmap_(\w+) \S+)\r?\n([^\r\n]*)`).FindStringSubmatch(string(readme))
	require.NotNil(t, shown)
	assert.Contains(t, shown[3], shown[2])
	assert.Equal(t, shown[3:], goLines(t, strings.Fields(shown[1])...))
}
