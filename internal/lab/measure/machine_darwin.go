package measure

import (
	"cmp"

	"golang.org/x/sys/unix"
)

func cpuName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return cmp.Or(name, "unknown CPU")
}

// Memory returns the bytes that this process can hope to use, or 0 if the
// system does not say.
func Memory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize")
	return int64(bytes)
}
