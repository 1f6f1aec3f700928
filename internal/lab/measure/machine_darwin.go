package measure

import (
	"cmp"

	"golang.org/x/sys/unix"
)

func cpuName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return cmp.Or(name, "unknown CPU")
}
