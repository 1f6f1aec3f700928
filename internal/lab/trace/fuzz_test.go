package trace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

func FuzzWaldump(f *testing.F)     { fuzzFormat(f, "pg_waldump") }
func FuzzBlockInfo(f *testing.F)   { fuzzFormat(f, "pg_get_wal_block_info") }
func FuzzBufferCache(f *testing.F) { fuzzFormat(f, "pg_buffercache") }
func FuzzIDs(f *testing.F)         { fuzzFormat(f, "ids") }
func FuzzOracle(f *testing.F)      { fuzzFormat(f, "oracleGeneral") }
func FuzzARC(f *testing.F)         { fuzzFormat(f, "arc") }
func FuzzMSR(f *testing.F)         { fuzzFormat(f, "msr") }
func FuzzStrace(f *testing.F)      { fuzzFormat(f, "strace") }
func FuzzRecording(f *testing.F)   { fuzzFormat(f, "recording") }
func FuzzRecords(f *testing.F)     { fuzzFormat(f, "pg_get_wal_records_info") }
func FuzzTags(f *testing.F)        { fuzzFormat(f, "tags") }
func FuzzPrewarm(f *testing.F)     { fuzzFormat(f, "autoprewarm") }
func FuzzRecognize(f *testing.F)   { fuzzFormat(f, "") }

func fuzzFormat(f *testing.F, format string) {
	for _, s := range samples {
		if format == "" || format == s.format {
			f.Add(s.text)
		}
	}
	if format == "" {
		for _, c := range badTraces {
			f.Add(c.text)
		}
		f.Add(gzipped(f, msrRows))
		f.Add("\xff\xfe1\x00\n\x00")
	}
	f.Add(oracle(1, 2, 1))
	f.Fuzz(func(t *testing.T, text string) { checkAnyInput(t, text, Options{Format: format}) })
}

func FuzzCSV(f *testing.F) {
	for _, columns := range []string{"2", "block=lbn", "relation=1,key=2", "offset=3,size=2", "fork=1,block=c"} {
		f.Add(columns, "a;lbn;c\n\"x\ny\";7;9\n")
		f.Add(columns, " a | lbn | c\n---+--+--\n 1 | 2 | 3\n(1 row)\n")
	}
	f.Fuzz(func(t *testing.T, columns, text string) {
		if o := (Options{Columns: columns}); o.Check() == nil {
			checkAnyInput(t, text, o)
		}
	})
}

// checkAnyInput requires an error that names its source, or else a trace that
// is consistent and within its limits.
func checkAnyInput(t *testing.T, text string, o Options) {
	o.MaxLine, o.MaxPages, o.MaxReferences = 1<<12, 100, 300
	trace, err := Load(t.Context(), stdin(text), o)
	if err != nil {
		require.True(t, strings.HasPrefix(err.Error(), "standard input: "), err)
		return
	}
	require.Len(t, trace.Uses(), int(trace.References))
	require.Len(t, trace.Tags, int(trace.Pages))
	require.LessOrEqual(t, trace.References, o.MaxReferences)
	require.LessOrEqual(t, trace.Pages, o.MaxPages)
	distinct := map[mapping.Tag]bool{}
	for _, page := range trace.Refs {
		distinct[trace.Tags[page]] = true
		require.NotEmpty(t, trace.RelationName(trace.Tags[page].RelFile))
	}
	require.Len(t, distinct, len(trace.Tags))
	require.Positive(t, trace.Relations)

	// Naming the format that was recognised changes nothing.
	o.Format = trace.Format
	p, err := profile(t.Context(), stdin(text), o)
	require.NoError(t, err)
	require.Equal(t, trace.References, p.References)
	if trace.Kinds == nil {
		require.Equal(t, simulateLRU(trace.Refs, 2), p.Misses(2))
	}
}
