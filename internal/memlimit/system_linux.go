package memlimit

import (
	"io/fs"
	"os"
	"runtime/metrics"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The modes of vm.overcommit_memory beside the default.
const alwaysOvercommit, neverOvercommit = 1, 2

func systemCeilings() (all []ceiling) {
	root := os.DirFS("/")
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) == nil {
		ram, swap := bytesOf(info.Totalram, info.Unit), bytesOf(info.Totalswap, info.Unit)
		machine := ceiling{ram + swap, "physical memory and swap", eachArray}
		if mode, _ := number(root, "proc/sys/vm/overcommit_memory"); mode == alwaysOvercommit {
			machine.scope = allWritten
		} else if mode == neverOvercommit {
			machine.scope = allMapped
		}
		all = append(cgroupCeilings(root, swap), machine)
	}
	for _, r := range []struct {
		resource, statmField int
		name                 string
	}{
		{unix.RLIMIT_AS, 0, "what is left of RLIMIT_AS"},
		{unix.RLIMIT_DATA, 5, "what is left of RLIMIT_DATA"},
	} {
		var limit unix.Rlimit
		// The kernel takes a zero RLIMIT_DATA to mean the hard limit.
		if unix.Getrlimit(r.resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY && limit.Cur != 0 {
			used := mapped(root, r.statmField)
			used -= min(used, idleHeap())
			all = append(all, ceiling{limit.Cur - min(limit.Cur, used), r.name, allMapped})
		}
	}
	return all
}

// bytesOf takes a field of Sysinfo_t, whose width depends on the architecture.
func bytesOf[N uint32 | uint64](units N, unit uint32) uint64 { return uint64(units) * uint64(unit) }

// mapped returns a field of statm in bytes, or zero.
func mapped(root fs.FS, field int) uint64 {
	text, _ := fs.ReadFile(root, "proc/self/statm")
	fields := strings.Fields(string(text))
	if field >= len(fields) {
		return 0
	}
	pages, _ := strconv.ParseUint(fields[field], 10, 64)
	return pages * uint64(os.Getpagesize())
}

// idleHeap returns the addresses that the Go heap has mapped and can use again.
func idleHeap() uint64 {
	idle := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(idle)
	return idle[0].Value.Uint64() + idle[1].Value.Uint64()
}

// number reads a file that holds one.
func number(root fs.FS, name string) (n uint64, ok bool) {
	text, _ := fs.ReadFile(root, name)
	n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	return n, err == nil
}
