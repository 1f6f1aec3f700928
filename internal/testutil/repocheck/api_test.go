package repocheck

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite api.txt")

// api.txt is a golden file, so that a change to the public API shows in a commit's diff.
func TestThePublicAPIIsAsListed(t *testing.T) {
	const path = root + "/api.txt"
	now := slices.Sorted(slices.Values(publicAPI(t)))
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(now, "\n")+"\n"), 0o666))
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	assert.Empty(t, without(listed, now), "removed or changed: run with -update, and give an upgrade step if the docs showed it")
	assert.Empty(t, without(now, listed), "new: run with -update if users need it")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func publicAPI(t *testing.T) (lines []string) {
	exports := make(map[string]string)
	for _, line := range goLines(t, "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./...") {
		path, file, _ := strings.Cut(line, " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		if dir, ours := local(path); !ours || strings.Contains(dir, "internal/") || strings.HasPrefix(dir, "cmd/") {
			continue
		}
		pkg, err := compiled.Import(path)
		require.NoError(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range describe(object) {
					lines = append(lines, pkg.Name()+": "+line)
				}
			}
		}
	}
	return lines
}

var (
	parameterName = regexp.MustCompile(`(\(|, )[a-z_]\w* `)
	loneResult    = regexp.MustCompile(`\) \(([^(),]*)\)`)
)

// withoutParameterNames drops from a signature what no caller can rely on, so that
// renaming a parameter or a result leaves api.txt as it is.
func withoutParameterNames(text string) string {
	return loneResult.ReplaceAllString(parameterName.ReplaceAllString(text, "$1"), ") $1")
}

// describe gives a line for each thing about an object that a program can rely on.
func describe(object types.Object) []string {
	qualify := func(p *types.Package) string {
		if p == object.Pkg() {
			return ""
		}
		return p.Name()
	}
	line := withoutParameterNames(types.ObjectString(object, qualify))
	if c, ok := object.(*types.Const); ok {
		line += " = " + c.Val().ExactString()
	}
	named, ok := object.Type().(*types.Named)
	if _, isType := object.(*types.TypeName); !isType || !ok || types.IsInterface(named) {
		return []string{line} // An interface is one line, since even a new method breaks its implementations.
	}

	var lines []string
	if s, ok := named.Underlying().(*types.Struct); ok {
		line = "type " + types.TypeString(named, qualify) + " struct"
		for field := range s.Fields() {
			if field.Exported() {
				kind := "field"
				if field.Embedded() {
					kind = "embedded field"
				}
				fieldType := withoutParameterNames(types.TypeString(field.Type(), qualify))
				lines = append(lines, fmt.Sprintf("%s %s.%s %s", kind, object.Name(), field.Name(), fieldType))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if m := method.Obj(); m.Exported() {
			receiver := "*" + object.Name()
			if types.NewMethodSet(named).Lookup(m.Pkg(), m.Name()) != nil {
				receiver = object.Name()
			}
			signature := strings.TrimPrefix(withoutParameterNames(types.TypeString(m.Type(), qualify)), "func")
			lines = append(lines, fmt.Sprintf("method (%s).%s%s", receiver, m.Name(), signature))
		}
	}
	return append(lines, line)
}
