package repocheck

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/lab/matrix"
)

// floors is the table in docs/architecture.md. A package's first match counts.
var floors = []struct {
	floor    int
	patterns string
}{
	{6, "cmd/bufmap lab examples/cuckoo benchmarks internal/lab/* internal/lab/*/* internal/lab/*/*/*"},
	{5, "filecache filecache/httpfile filecache/internal/* examples/*"},
	{4, "bufpool smgr slru pagefile"},
	{3, "."},
	{2, "mapping/* mapping/internal/* hashfn internal/pghash conformance internal/policy internal/frames internal/misscurve internal/arena internal/reflog"},
	{1, "mapping"},
	{0, "internal/* internal/testutil/*"},
}

func floorOf(t *testing.T, pkg string) int {
	for _, f := range floors {
		for pattern := range strings.FieldsSeq(f.patterns) {
			if ok, _ := path.Match(pattern, pkg); ok {
				return f.floor
			}
		}
	}
	t.Fatalf("%s is on no floor", pkg)
	return 0
}

// The top floor is the laboratory, so nothing else imports that.
func TestNoPackageImportsFromAHigherFloor(t *testing.T) {
	for _, line := range goLines(t, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		paths := strings.Fields(line)
		pkg, _ := local(paths[0])
		floor := floorOf(t, pkg)
		for _, imported := range paths[1:] {
			if imported, ours := local(imported); ours {
				assert.LessOrEqual(t, floorOf(t, imported), floor, "%s imports %s", pkg, imported)
				if strings.HasPrefix(imported, "internal/testutil/") {
					assert.True(t, strings.HasPrefix(pkg, "internal/testutil/"), "%s imports %s, which is for tests", pkg, imported)
				}
			}
		}
	}
}

func TestALibraryUserLinksLittle(t *testing.T) {
	for _, s := range matrix.Strategies[uint64]() {
		allowed := []string{"", module, "github.com/cespare/xxhash/v2", "golang.org/x/sys"}
		if s.Name == "swiss" {
			allowed = append(allowed, "github.com/dolthub/swiss", "github.com/dolthub/maphash")
		}
		for _, linked := range goLines(t, "list", "-tags", "bufmap_"+s.Name, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}",
			".", "./bufpool", "./smgr", "./slru", "./pagefile", "./filecache", "./filecache/httpfile") {
			assert.True(t, slices.Contains(allowed, linked), "under %s the libraries link %s", s.Name, linked)
		}
	}
}
