package smgr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
)

// The forks, as in [mapping.Tag].
const (
	MainFork       = 0 // the data
	FreeSpaceFork  = 1 // the free space map
	VisibilityFork = 2 // the visibility map
	InitFork       = 3 // the initial contents of an unlogged relation
)

// The tablespaces that have a folder of their own. Any other number, zero
// included, is kept under pg_tblspc.
const (
	DefaultTablespace = 1663 // base, with a folder for each database
	GlobalTablespace  = 1664 // global; the database must be 0
)

// A layout names the folders under a store's root.
type layout struct {
	root string
	// isCluster is set if the root is the data folder of PostgreSQL.
	isCluster bool
	// versionDir is the level between a tablespace and its databases, which lets
	// two major versions of PostgreSQL share the tablespace. If it could not be
	// worked out, versionErr says why.
	versionDir string
	versionErr error
}

// versionFile marks the data folder of PostgreSQL.
const versionFile = "PG_VERSION"

// holdsStore reports whether root is a store's or a cluster's, or has relations.
func holdsStore(root string) (bool, error) {
	for _, name := range []string{formatFile, versionFile} {
		if _, err := os.Stat(filepath.Join(root, name)); !errors.Is(err, fs.ErrNotExist) {
			return err == nil, err
		}
	}
	files, err := allSegments(root)
	return len(files) > 0, err
}

// readLayout fails only for want of a descriptor, which says nothing of the folder.
func readLayout(root string) (layout, error) {
	major, err := disk.ReadFile(filepath.Join(root, versionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return layout{root: root, versionDir: "bufmap_" + strconv.Itoa(formatVersion)}, nil
	}
	catalog, catalogErr := catalogVersion(filepath.Join(root, "global", "pg_control"))
	if err = errors.Join(err, catalogErr); disk.IsShortage(err) {
		return layout{}, err
	}
	return layout{
		root: root, isCluster: true,
		versionDir: fmt.Sprintf("PG_%s_%d", strings.TrimSpace(string(major)), catalog),
		versionErr: err,
	}, nil
}

func catalogVersion(controlFile string) (uint32, error) {
	const offset = 12 // after the system identifier and the file's own version
	control, err := disk.ReadFile(controlFile)
	if err != nil {
		return 0, err
	}
	if len(control) < offset+4 {
		return 0, fmt.Errorf("%s has only %d bytes", controlFile, len(control))
	}
	return binary.NativeEndian.Uint32(control[offset:]), nil
}

// dir returns the folder of a relation's files. No two relations share a file,
// or a pool would hold one page under two keys.
func (l layout) dir(file mapping.RelFile) (string, error) {
	switch {
	case file.Tablespace == DefaultTablespace:
		return filepath.Join(l.root, "base", decimal(file.Database)), nil
	case file.Tablespace == GlobalTablespace && file.Database != 0:
		return "", fmt.Errorf("the database is %d; in tablespace %d it must be 0", file.Database, GlobalTablespace)
	case file.Tablespace == GlobalTablespace:
		return filepath.Join(l.root, "global"), nil
	case l.versionErr != nil:
		return "", fmt.Errorf("the cluster's version, which names a tablespace's folder, is unknown: %w", l.versionErr)
	}
	return filepath.Join(l.root, "pg_tblspc", decimal(file.Tablespace), l.versionDir, decimal(file.Database)), nil
}

// relationName is a relation as pg_waldump prints it.
func relationName(file mapping.RelFile) string {
	return fmt.Sprintf("%d/%d/%d", file.Tablespace, file.Database, file.Relation)
}
