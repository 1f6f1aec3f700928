package smgr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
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
	// built is the geometry that a cluster's pg_control states, if it does.
	built geometry
	// versionDir is the level between a tablespace and its databases, which lets
	// two major versions of PostgreSQL share the tablespace. If it could not be
	// worked out, versionErr says why.
	versionDir string
	versionErr error
}

// readLayout fails only for want of a descriptor, which says nothing of the folder.
func readLayout(root string) (layout, error) {
	major, err := disk.ReadFile(filepath.Join(root, disk.VersionFile))
	if errors.Is(err, fs.ErrNotExist) {
		return layout{root: root, versionDir: "bufmap_" + strconv.Itoa(formatVersion)}, nil
	}
	catalog, built, controlErr := readControl(filepath.Join(root, "global", "pg_control"))
	if err = errors.Join(err, controlErr); disk.IsShortage(err) {
		return layout{}, err
	}
	return layout{
		root: root, isCluster: true, built: built,
		versionDir: fmt.Sprintf("PG_%s_%d", strings.TrimSpace(string(major)), catalog),
		versionErr: err,
	}, nil
}

// readControl returns the catalog version in a cluster's pg_control, and the geometry
// that its server was built with, or else the zero one.
func readControl(path string) (catalog uint32, built geometry, err error) {
	const catalogOffset = 12 // after the system identifier and the file's own version
	control, err := disk.ReadFile(path)
	if err != nil {
		return 0, built, err
	}
	if len(control) < catalogOffset+4 {
		return 0, built, fmt.Errorf("%s has only %d bytes", path, len(control))
	}
	// The sizes move between major versions, but they follow the constant floatFormat.
	floatFormat := binary.NativeEndian.AppendUint64(nil, math.Float64bits(1234567.0))
	if _, sizes, _ := bytes.Cut(control, floatFormat); len(sizes) >= 8 {
		page, segment := binary.NativeEndian.Uint32(sizes), binary.NativeEndian.Uint32(sizes[4:])
		if page >= 1 && page <= maxPageSize && segment >= 1 && segment <= maxCount {
			built = geometry{int(page), int(segment)}
		}
	}
	return binary.NativeEndian.Uint32(control[catalogOffset:]), built, nil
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
