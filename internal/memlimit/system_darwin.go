package memlimit

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

func systemCeilings() []ceiling {
	bytes, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return nil
	}
	// A struct xsw_usage begins with the size of the swap files.
	if usage, err := unix.SysctlRaw("vm.swapusage"); err == nil && len(usage) >= 8 {
		bytes += binary.NativeEndian.Uint64(usage)
	}
	return []ceiling{{bytes, "physical memory and swap", allWritten}}
}
