package repocheck

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/invariants"
)

const (
	module = "github.com/bufmap/bufmap"
	root   = "../../.."
	user   = "./internal/testutil/repocheck/testdata/user"
)

func TestMain(m *testing.M) {
	// These tests judge other processes, so a second run under the race detector
	// would only repeat the first.
	if !invariants.Race {
		os.Exit(m.Run())
	}
}

func tryGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = root
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func goLines(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := tryGo(args...)
	require.NoError(t, err, out)
	return strings.Split(strings.TrimSpace(out), "\n")
}

// local returns a package's path inside the module, which is "." for the root.
func local(path string) (string, bool) {
	if path == module {
		return ".", true
	}
	return strings.CutPrefix(path, module+"/")
}
