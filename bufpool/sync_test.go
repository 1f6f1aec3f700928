package bufpool

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/pagefile"
	"github.com/bufmap/bufmap/slru"
	"github.com/bufmap/bufmap/smgr"
)

func TestASyncCancelledWithACause(t *testing.T) {
	type key struct{}
	cause := fmt.Errorf("another task: %w", errInjected)
	for name, c := range map[string]struct {
		result func(context.Context) error
		final  bool
	}{
		"the cause, as net/http returns it": {result: context.Cause},
		"a derived context's cause": {result: func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			return fmt.Errorf("sync: %w", context.Cause(ctx))
		}},
		"a dial's own error for a cancellation": {result: func(ctx context.Context) error {
			_, err := new(net.Dialer).DialContext(ctx, "unix", t.TempDir())
			return err
		}},
		"a failure beside the cause": {
			result: func(ctx context.Context) error { return errors.Join(errInjected, context.Cause(ctx)) }, final: true,
		},
		"a failure that the store made the cause": {result: func(context.Context) error { return cause }, final: true},
	} {
		s, open := disk.NewSyncer(), func() error { return nil }
		ctx, cancel := context.WithCancelCause(context.WithValue(t.Context(), key{}, name))
		err := s.Sync(ctx, func(ctx context.Context) error {
			assert.Equal(t, name, ctx.Value(key{}))
			cancel(cause)
			return c.result(ctx)
		}, open)
		assert.ErrorIs(t, err, errInjected, name)
		err = s.Sync(t.Context(), context.Cause, open)
		assert.Equal(t, c.final, errors.Is(err, ErrSyncFailed), name)
	}
}

func TestTheStoresShareTheirErrors(t *testing.T) {
	for _, same := range [][]error{
		{pagefile.ErrSyncFailed, smgr.ErrSyncFailed, slru.ErrSyncFailed, ErrSyncFailed},
		{pagefile.ErrDiskFull, smgr.ErrDiskFull, slru.ErrDiskFull},
		{pagefile.ErrReadOnly, smgr.ErrReadOnly, slru.ErrReadOnly},
		{pagefile.ErrShortFile, smgr.ErrShortFile, slru.ErrShortFile},
		{pagefile.ErrLocked, smgr.ErrLocked, slru.ErrLocked},
		{pagefile.ErrClosed, smgr.ErrClosed, slru.ErrClosed},
		{pagefile.ErrPastEnd, smgr.ErrPastEnd},
	} {
		for _, err := range same[1:] {
			assert.Same(t, same[0], err)
		}
	}
	assert.NotErrorIs(t, pagefile.ErrClosed, ErrClosed, "a closed store is not a closed pool")
}
