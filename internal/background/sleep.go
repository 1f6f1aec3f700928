package background

import (
	"context"
	"time"
)

// SleepUntil returns at t, or when ctx ends. It reports whether ctx has lasted.
func SleepUntil(ctx context.Context, t time.Time) bool {
	if left := time.Until(t); left > 0 {
		select {
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
