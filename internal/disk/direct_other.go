//go:build !linux && !darwin

package disk

import (
	"errors"
	"fmt"
	"runtime"
)

// Direct fails on this system.
func (*File) Direct() (alignment int, err error) {
	return 0, fmt.Errorf("%w: direct I/O needs Linux or macOS, and this is %s", errors.ErrUnsupported, runtime.GOOS)
}
