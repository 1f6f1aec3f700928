package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func written(t *testing.T, r *Report, format string) string {
	t.Helper()
	return writtenWithin(t, r, format, 80)
}

func writtenWithin(t *testing.T, r *Report, format string, width int) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, r.Write(&out, format, width))
	return out.String()
}

// Programs read the JSON and the CSV. Their golden files may gain a field, and
// must never lose or rename one.
func TestGolden(t *testing.T) {
	for command, sample := range samples {
		for _, format := range Formats {
			if format == "benchstat" && len(sample().benchmarks()) == 0 {
				continue
			}
			t.Run(command+"."+format, func(t *testing.T) {
				got, path := written(t, sample(), format), filepath.Join("testdata", command+"."+format)
				if *update {
					require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
				}
				want, err := os.ReadFile(path)
				require.NoError(t, err)
				require.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got)
			})
		}
	}
}
