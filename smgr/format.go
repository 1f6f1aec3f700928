package smgr

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/bufmap/bufmap/internal/disk"
)

// The format file does for a store's own folder what pg_control does for a
// cluster's. Segments do not say how large they or their pages are, so without
// it a changed Config would quietly read and overwrite the wrong bytes.
const (
	formatFile    = "bufmap_format"
	formatVersion = 1
)

// A geometry says where a block lies.
type geometry struct{ pageSize, segmentPages int }

func (g geometry) segmentBytes() int64 { return int64(g.pageSize) * int64(g.segmentPages) }

// bytes returns the length of that many pages, which is also a block's offset.
func (g geometry) bytes(pages uint32) int64 { return int64(pages) * int64(g.pageSize) }

func (g *geometry) lines() []disk.Setting {
	return []disk.Setting{
		{Name: "page_size", Value: &g.pageSize, Min: 1, Max: maxPageSize},
		{Name: "segment_pages", Value: &g.segmentPages, Min: 1, Max: maxCount},
	}
}

// openFormat returns the folder's geometry, and records it if the folder is new.
// A cluster's folder is PostgreSQL's, and gets no file of ours.
func openFormat(d disk.FS, c Config, l layout) (g geometry, err error) {
	path := filepath.Join(c.Dir, formatFile)
	if err = disk.ReadSettings(path, formatVersion, g.lines()...); err == nil {
		err = g.checkAgainst(c)
	} else if errors.Is(err, fs.ErrNotExist) {
		if l.built != (geometry{}) {
			return l.built, l.built.checkAgainst(c)
		}
		g.pageSize = cmp.Or(c.PageSize, defaultPageSize)
		g.segmentPages = cmp.Or(c.SegmentPages, defaultSegmentBytes/g.pageSize)
		if l.isCluster {
			return g, nil
		}
		if err = checkUnrecorded(d, c, g); err == nil && !c.ReadOnly {
			err = d.WriteSettings(path, formatVersion, g.lines()...)
		}
	}
	if err != nil || c.ReadOnly {
		return g, err
	}
	return g, d.SyncDir(c.Dir) // Even an old file's writer may have died before this step.
}

func (g geometry) checkAgainst(c Config) error {
	switch {
	case cmp.Or(c.PageSize, g.pageSize) != g.pageSize:
		return fmt.Errorf("Config.PageSize is %d, but the folder was created with %d", c.PageSize, g.pageSize)
	case cmp.Or(c.SegmentPages, g.segmentPages) != g.segmentPages:
		return fmt.Errorf("Config.SegmentPages is %d, but the folder was created with %d", c.SegmentPages, g.segmentPages)
	}
	return nil
}
