package syncerr

import (
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNothingLostWrapsOneError(t *testing.T) {
	require.NoError(t, NothingLost(nil))
	err := NothingLost(io.EOF)
	require.ErrorIs(t, err, ErrNothingLost)
	require.Same(t, io.EOF, errors.Unwrap(err))
}
