package killtest

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Command returns a command that runs t's test alone in a child process, with the
// given flags and this process's environment. Every test that runs itself again
// should use it: under "go test -exec qemu-ARCH" the child needs the emulator too.
func Command(t *testing.T, flags ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	args := append([]string{self, "-test.run=" + exactly(t.Name())}, flags...)
	if Emulated() {
		args = append([]string{emulator()}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = os.Environ()
	return cmd
}

// Emulated reports whether the kernel refuses to run this program by itself.
func Emulated() bool { return foreign() }

var foreign = sync.OnceValue(func() bool {
	self, err := os.Executable()
	return err == nil && errors.Is(exec.Command(self, "-test.list=^$").Run(), syscall.ENOEXEC)
})

func emulator() string {
	if runtime.GOARCH == "arm64" {
		return "qemu-aarch64"
	}
	return "qemu-" + runtime.GOARCH
}

// exactly returns the -test.run pattern that matches only the named test.
func exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}
