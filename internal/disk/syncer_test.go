package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichSyncErrorsLoseNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	assert.False(t, lostNothing(ctx, context.Canceled), "that was some other context")
	cancel()
	assert.True(t, lostNothing(ctx, fmt.Errorf("sync: %w", context.Canceled)))
	assert.False(t, lostNothing(ctx, io.ErrShortWrite))
	assert.False(t, lostNothing(ctx, fmt.Errorf("sync: %w", errors.Join(io.ErrShortWrite, context.Canceled))))
}
