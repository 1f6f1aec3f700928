package smgr

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/findings/findingstest"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// recoveryAlone is a claim of the recovery case and nothing else.
var recoveryAlone = findings.Claim{ID: "recovery", Source: thread, Headline: "headline", Text: "text", Rule: "rule",
	Run: func(l *findings.Lab) (findings.Judgement, error) {
		timings, err := recoveryCase(l)
		if err != nil {
			return findings.Judgement{}, err
		}
		part := findings.State("claim", "quantity", 0).Beats(timings[2], timings[0])
		return findings.Judgement{Parts: []report.Part{part}, Reason: "reason"}, nil
	},
}

func TestRecoveryCaseOpensTheThreadsRelations(t *testing.T) {
	rows := findingstest.Smoke(t, recoveryAlone).Rows
	require.Len(t, rows, 3)
	for i, published := range []float64{124.49, 117.685, 113.375} {
		require.Equal(t, findings.Seconds(published), rows[i].Published)
		require.Contains(t, rows[i].Counts, report.Count{Key: "relations", Value: 2032})
	}
	require.Contains(t, rows[2].Counts, report.Count{Key: "buckets", Value: 4096})
}

func TestRecoveryCaseCleansUpWhenCancelled(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := recoveryAlone.Test(ctx, findings.Options{Quick: true})
	require.ErrorIs(t, err, context.Canceled)
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestRecoveryLogInterleavesHeapAndIndex(t *testing.T) {
	log, partitions := recoveryLog(1), map[uint32]bool{}
	for i := 0; i < len(log); i += 2 {
		require.Equal(t, log[i].Relation+recoveryIndexOffset, log[i+1].Relation)
		partitions[log[i].Relation] = true
	}
	require.Len(t, partitions, recoveryPartitions)
}
