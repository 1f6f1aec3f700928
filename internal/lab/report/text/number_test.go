package text

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestShort(t *testing.T) {
	for v, want := range map[float64]string{0: "0", 0.899902344: "0.9", 0.75: "0.75", 12.5: "12.5", 100: "100", 131072: "131,072"} {
		require.Equal(t, want, Short(v))
	}
}
