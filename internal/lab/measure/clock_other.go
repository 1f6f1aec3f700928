//go:build !windows

package measure

import "time"

var epoch = time.Now()

// Now reads a monotonic clock that is exact to well under a microsecond.
func Now() time.Duration { return time.Since(epoch) }
