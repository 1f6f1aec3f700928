package fdtest

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"testing"
)

// Leave takes all but free of the process's descriptors, until the test ends or calls
// restore. With none free, even closing a file yields none. The test must not be
// parallel.
func Leave(t *testing.T, free int) (restore func()) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var old syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &old))
	var taken []*os.File
	restore = sync.OnceFunc(func() {
		check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &old))
		for _, f := range taken {
			check(f.Close())
		}
	})
	t.Cleanup(restore)
	low := syscall.Rlimit{Max: old.Max}
	if free > 0 {
		low.Cur = min(old.Cur, 256)
	}
	check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &low))
	for {
		f, err := os.Open(os.DevNull)
		if errors.Is(err, syscall.EMFILE) {
			break
		}
		check(err)
		taken = append(taken, f)
	}
	for range free {
		check(taken[0].Close())
		taken = taken[1:]
	}
	return restore
}
