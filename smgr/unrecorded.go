package smgr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bufmap/bufmap/internal/disk"
)

// checkUnrecorded refuses to guess g for relations that have no format file. The page
// size must be given, unless the pages state it, as in a copy of a cluster's files.
// The segment size may be left to its default while no file shows that it was another.
func checkUnrecorded(d disk.FS, c Config, g geometry) error {
	if c.PageSize != 0 && c.SegmentPages != 0 {
		return nil
	}
	files, err := allSegments(c.Dir)
	if len(files) == 0 {
		return err
	}
	pageSize := c.PageSize
	for i := 0; pageSize == 0 && i < len(files); i++ {
		if pageSize, err = statedPageSize(d, files[i].path()); err != nil {
			return err
		}
	}
	if pageSize == g.pageSize && (c.SegmentPages != 0 || !slices.ContainsFunc(files, g.contradictedBy)) {
		return nil
	}
	return fmt.Errorf("the folder has relations, such as %s, but no %s to give the sizes of their pages and segments; "+
		"restore that file, or set Config.PageSize and Config.SegmentPages to those that it was created with "+
		"(by default %d and %d)", files[0].path(), formatFile, defaultPageSize, defaultSegmentBytes/defaultPageSize)
}

// A segmentFile is segment n of a series, in dir.
type segmentFile struct {
	dir string
	series
	n int64
}

func (f segmentFile) path() string { return filepath.Join(f.dir, f.name(f.n)) }

func (f segmentFile) length() int64 {
	if info, err := os.Stat(f.path()); err == nil {
		return info.Size()
	}
	return 0
}

// allSegments returns the segments under a store's root.
func allSegments(root string) (files []segmentFile, _ error) {
	for dir, depth := range map[string]int{"global": 0, "base": 1, "pg_tblspc": 3} {
		found, err := findSegments(filepath.Join(root, dir), depth)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// findSegments returns the segments that lie depth folders below dir. It follows links.
func findSegments(dir string, depth int) (files []segmentFile, err error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, nil // A store would find no relation there either.
	}
	names, err := disk.Names(dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	for i := 0; err == nil && i < len(names); i++ {
		if depth > 0 {
			var below []segmentFile
			below, err = findSegments(filepath.Join(dir, names[i]), depth-1)
			files = append(files, below...)
		} else if s, n, ok := parseName(names[i]); ok && !s.markers {
			files = append(files, segmentFile{dir, s, n})
		}
	}
	return files, err
}

// contradictedBy reports whether f is too long, or has data behind a first segment
// that is not full.
func (g geometry) contradictedBy(f segmentFile) bool {
	length, first := f.length(), segmentFile{f.dir, f.series, 0}
	return length > g.segmentBytes() || f.n == 1 && length > 0 && first.length() != g.segmentBytes()
}

// statedPageSize returns the size in the header of a file's first page, if that is one
// of PostgreSQL's, and otherwise 0.
func statedPageSize(d disk.FS, path string) (int, error) {
	const layoutVersion = 4 // since PostgreSQL 8.3
	var header struct {
		_                                     [12]byte
		Lower, Upper, Special, SizeAndVersion uint16
	}
	f, err := d.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }() // nothing was written through it
	err = binary.Read(io.NewSectionReader(f, 0, defaultPageSize), binary.NativeEndian, &header)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return 0, nil
	}
	size := header.SizeAndVersion &^ 0xff
	if header.SizeAndVersion != size|layoutVersion || !slices.IsSorted([]uint16{1, header.Lower, header.Upper, header.Special, size}) {
		return 0, err
	}
	return int(size), err
}
