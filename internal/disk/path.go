package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// resolve returns a clean, absolute path that leads where the system would lead the
// given one, which need not exist. [filepath.Abs] does not: it drops "link/.." as
// text, and starts from $PWD, which may name the working directory by a link.
func resolve(path string) (resolved string, err error) {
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

// Locate returns the clean, absolute path of a store's folder: the one to which the
// system leads dir. But releases have taken ".." as text, so if only the folder that
// this gives holds a store, it is that one. If both do, it is an error.
func Locate(dir string, holdsStore func(dir string) (bool, error)) (string, error) {
	holds := func(dir string) (bool, error) {
		found, err := holdsStore(dir)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
			return false, nil
		}
		return found, err
	}
	textual, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, resolveErr := resolve(dir)
	if resolved == textual || sameFile(resolved, textual) {
		return resolved, resolveErr
	}
	switch found, err := holds(textual); {
	case err != nil:
		return "", err
	case !found:
		return resolved, resolveErr
	case resolveErr != nil:
		return textual, nil
	}
	found, err := holds(resolved)
	if found {
		err = fmt.Errorf(`there is a store in %s, where the path leads, and another in %s, where earlier releases took its ".." to lead; `+
			"name the right one by that path, or move the other away", resolved, textual)
	}
	return textual, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
