package measure

import (
	"fmt"
	"runtime"
)

// A Machine is where a result was measured.
type Machine struct {
	CPU   string `json:"cpu"`
	Cores int    `json:"cores"`
	OS    string `json:"os"`
	Arch  string `json:"arch"`
	Go    string `json:"go"`
}

// ThisMachine describes the running machine. Cores counts those that Go may
// use.
func ThisMachine() Machine {
	return Machine{cpuName(), cores(), runtime.GOOS, runtime.GOARCH, runtime.Version()}
}

// cores is less than GOMAXPROCS where that was set above what the machine has.
func cores() int { return min(runtime.GOMAXPROCS(0), runtime.NumCPU()) }

// String puts the description on one line.
func (m Machine) String() string {
	return fmt.Sprintf("%s, %d cores, %s/%s, %s", m.CPU, m.Cores, m.OS, m.Arch, m.Go)
}
