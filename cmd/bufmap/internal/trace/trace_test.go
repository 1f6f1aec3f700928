package trace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuiltInTrace(t *testing.T) {
	p, err := Inspect(t.Context(), Source{}, Options{})
	require.NoError(t, err)
	require.Equal(t, []int64{24001, 3001, 2001, 21701, 12605}, []int64{p.References, p.Pages, p.Relations, p.Misses(128), p.Misses(1024)})
}
