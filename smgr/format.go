package smgr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bufmap/bufmap/internal/disk"
)

// The format file does for a store's own folder what pg_control does for a
// cluster's. Segments do not say how large they or their pages are, so without
// it a changed Config would quietly read and overwrite the wrong bytes.
const (
	formatFile    = "bufmap_format"
	formatVersion = 1
	formatText    = "version %d\npage_size %d\nsegment_pages %d\n"
)

// A geometry says where a block lies.
type geometry struct{ pageSize, segmentPages int }

func (g geometry) segmentBytes() int64 { return int64(g.pageSize) * int64(g.segmentPages) }

// bytes returns the length of that many pages, which is also a block's offset.
func (g geometry) bytes(pages uint32) int64 { return int64(pages) * int64(g.pageSize) }

// openFormat returns the folder's geometry, and records it if the folder is new.
// A cluster's folder is PostgreSQL's, and gets no file of ours.
func openFormat(d disk.FS, c Config, isCluster bool) (geometry, error) {
	path := filepath.Join(c.Dir, formatFile)
	text, err := disk.ReadFile(path)
	if err == nil {
		g, err := parseFormat(path, string(text), c)
		if err == nil && !c.ReadOnly {
			err = d.SyncDir(c.Dir) // Its writer may have died before this step.
		}
		return g, err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return geometry{}, err
	}
	g := geometry{pageSize: cmp.Or(c.PageSize, defaultPageSize)}
	g.segmentPages = cmp.Or(c.SegmentPages, defaultSegmentBytes/g.pageSize)
	if isCluster {
		return g, nil
	}
	if err := checkUnrecorded(d, c, g); err != nil || c.ReadOnly {
		return g, err
	}
	return g, writeFormat(d, path, g)
}

func parseFormat(path, text string, c Config) (g geometry, err error) {
	var version int
	n, err := fmt.Sscanf(text, formatText, &version, &g.pageSize, &g.segmentPages)
	switch {
	case n > 0 && version != formatVersion:
		return g, fmt.Errorf("%s has format version %d; this release reads version %d", path, version, formatVersion)
	case err != nil, g.pageSize < 1, g.pageSize > maxPageSize, g.segmentPages < 1, g.segmentPages > maxCount:
		return g, fmt.Errorf("%s is damaged: it holds %.80q, not a version, a page size and a segment size", path, text)
	case cmp.Or(c.PageSize, g.pageSize) != g.pageSize:
		return g, fmt.Errorf("Config.PageSize is %d, but the folder was created with %d", c.PageSize, g.pageSize)
	case cmp.Or(c.SegmentPages, g.segmentPages) != g.segmentPages:
		return g, fmt.Errorf("Config.SegmentPages is %d, but the folder was created with %d", c.SegmentPages, g.segmentPages)
	}
	return g, nil
}

// writeFormat goes by a rename, so that a crash leaves the whole file or none.
func writeFormat(d disk.FS, path string, g geometry) error {
	draft := path + ".new"
	f, err := d.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(fmt.Appendf(nil, formatText, formatVersion, g.pageSize, g.segmentPages), 0); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := d.Rename(draft, path); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}
