package trace

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/measure"
)

// BenchmarkInspect reports megabytes of text a second, from memory.
func BenchmarkInspect(b *testing.B) {
	for _, c := range []struct{ name, text string }{
		{"pg_waldump", gunzipped(b, builtInFile)},
		{"bkp-details", gunzipped(b, "testdata/pgbench-bkp-pg18.waldump.gz")},
		{"block-info", gunzipped(b, "testdata/walinspect-pgbench-pg18.csv.gz")},
	} {
		for _, form := range []struct {
			name string
			data []byte
		}{{"plain", []byte(c.text)}, {"gzip", []byte(gzipped(b, c.text))}} {
			b.Run(c.name+"/"+form.name, func(b *testing.B) {
				b.SetBytes(int64(len(c.text)))
				b.ReportAllocs()
				for b.Loop() {
					_, err := profile(b.Context(), Source{Path: "-", Stdin: bytes.NewReader(form.data)}, Options{})
					require.NoError(b, err)
				}
			})
		}
	}
}

// BenchmarkInspectScaling reports the time for ten times the references, over
// the same pages, as a multiple.
func BenchmarkInspectScaling(b *testing.B) {
	const pages, references = 10_000, 200_000
	random := rand.New(rand.NewPCG(1, 0))
	var ids strings.Builder
	for range references {
		ids.WriteString(strconv.Itoa(random.IntN(pages)) + "\n")
	}
	inspect := func(references int64) measure.Contestant {
		return measure.Contestant{Name: strconv.FormatInt(references, 10), Run: func(int) (int, error) {
			_, err := profile(b.Context(), Source{Path: "-", Stdin: &endless{text: ids.String()}}, Options{First: references})
			return 1, err
		}}
	}
	for b.Loop() {
		timings, err := measure.Interleave(b.Context(), measure.Options{Rounds: 7}, inspect(10*references), inspect(references))
		require.NoError(b, err)
		b.ReportMetric(measure.Compare(timings[0], timings[1]).Median, "times")
		b.ReportMetric(timings[0].Median/(10*references), "ns/reference")
	}
}

// BenchmarkLoad reports the time to load a reference of each kind of trace of
// reads, over a skewed quarter of a million pages.
func BenchmarkLoad(b *testing.B) {
	const pages, references, files = 250_000, 1_000_000, 8
	for _, c := range []struct {
		name, header, line string
		unit               int
	}{
		{"tags", tagHeader, "1663,5,%d,0,%d\n", 1},
		{"recording", "bufmap-references 1 page-size=8192 key=u32@0,u64@8\n", "get %d %d\n", 1},
		{"strace", "", `9334  pread64(36</var/lib/postgresql/15/main/base/5/%d>, ""..., 8192, %d) = 8192` + "\n", 8192},
	} {
		b.Run(c.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			text := []byte(c.header)
			for range references {
				page := random.IntN(1 + random.IntN(pages))
				text = fmt.Appendf(text, c.line, 16384+page%files, page/files*c.unit)
			}
			for b.Loop() {
				_, err := Load(b.Context(), Source{Path: "-", Stdin: bytes.NewReader(text)}, Options{})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/references, "ns/reference")
		})
	}
}
