package swiss_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/bufmap/bufmap/mapping/swiss"
)

func TestNewRefusesOnlyOnBigEndianMachines(t *testing.T) {
	_, err := swiss.New(swiss.Config[uint64]{})
	if cpu.IsBigEndian {
		require.ErrorContains(t, err, "big-endian")
	} else {
		require.NoError(t, err)
	}
}
