//go:build unix && !aix && !linux

package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func setLock(f *os.File, how int) error { return unix.Flock(int(f.Fd()), how) }
