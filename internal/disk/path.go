package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Resolve returns a clean, absolute path that leads where the system would lead the
// given one, which need not exist. [filepath.Abs] does not: it drops "link/.." as
// text, and starts from $PWD, which may name the working directory by a link.
func Resolve(path string) (resolved string, err error) {
	if runtime.GOOS == "windows" { // It does take ".." as text.
		return filepath.Abs(path)
	}
	if resolved = "/"; !filepath.IsAbs(path) {
		resolved, err = syscall.Getwd()
		err = os.NewSyscallError("getwd", err)
	}
	for name := range strings.SplitSeq(path, "/") {
		if err != nil {
			break
		}
		if name == ".." && !isMissing(resolved) {
			resolved, err = filepath.EvalSymlinks(resolved + "/..")
		} else {
			resolved = filepath.Join(resolved, name)
		}
	}
	return resolved, err
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}
