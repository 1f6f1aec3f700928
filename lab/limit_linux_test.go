//go:build amd64 && !race

package lab

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The test's binary runs itself as the command, under a limit on its data.
func TestWorkThatCannotFitIsRefusedInOneLine(t *testing.T) {
	const variable = "BUFMAP_TEST_ARGS"
	if line := os.Getenv(variable); line != "" {
		os.Args = strings.Fields("bufmap " + line)
		Main()
	}
	manyPages := saved(t, "0 90000000 0 0\n")
	for _, line := range []string{"sweep --entries 60000000", "replay --frames 100GB", "inspect " + manyPages, "inspect --policy all " + manyPages} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -d 250000 && exec "$0" -test.run=^`+t.Name()+`$`, os.Args[0])
		cmd.Env = append(os.Environ(), variable+"="+line)
		out, _ := cmd.CombinedOutput()
		assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode(), line)
		assert.Regexp(t, `^bufmap: .* MiB of memory, over the limit .*\n$`, string(out), line)
	}
}
