package pgtest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrNotFound means that this machine has no PostgreSQL server to start.
var ErrNotFound = errors.New("pgtest: PostgreSQL is not installed: " +
	"no initdb, postgres and psql on the PATH, in pg_config --bindir or in " + debianBinDirs)

const debianBinDirs = "/usr/lib/postgresql/*/bin"

// BinDir returns the folder that holds PostgreSQL's programs, or [ErrNotFound].
// It tries the PATH, then pg_config, then Debian's folders from the newest down.
func BinDir() (string, error) {
	var dirs []string
	if initdb, err := exec.LookPath("initdb"); err == nil {
		if target, err := filepath.EvalSymlinks(initdb); err == nil {
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	if out, err := exec.Command("pg_config", "--bindir").Output(); err == nil {
		dirs = append(dirs, strings.TrimSpace(string(out)))
	}
	debian, _ := filepath.Glob(debianBinDirs) // the pattern is valid
	slices.SortFunc(debian, func(a, b string) int { return debianVersion(b) - debianVersion(a) })
	for _, dir := range append(dirs, debian...) {
		if holds(dir, "initdb") && holds(dir, "postgres") && holds(dir, "psql") {
			return dir, nil
		}
	}
	return "", ErrNotFound
}

// debianVersion returns the major version in a Debian folder's path, or zero.
func debianVersion(binDir string) int {
	version, _ := strconv.Atoi(filepath.Base(filepath.Dir(binDir)))
	return version
}

func holds(dir, program string) bool {
	_, err := os.Stat(filepath.Join(dir, program))
	return err == nil
}
