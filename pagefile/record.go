package pagefile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/bufmap/bufmap/internal/disk"
)

// The record is a small text file beside the page file. A header would move every
// page, and cp and tar lose extended attributes.
const (
	recordSuffix  = ".bufmap"
	recordVersion = 1
)

// A format is what must be known to read a file's pages. The zero value is unknown.
type format struct {
	pageSize  int
	checksums bool
	// source names the evidence, for errors.
	source string
}

func recordLines(pageSize, checksums *int) []disk.Setting {
	return []disk.Setting{
		{Name: "page_size", Value: pageSize, Min: 1, Max: maxPageSize},
		{Name: "checksums", Value: checksums, Min: 0, Max: 1},
	}
}

// readRecord returns the zero format if the page file has no record. The record lies
// beside the file that any links lead to, or else beside path: the file may have been
// moved to another disk, with a link left in its place.
func readRecord(path string) (format, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path // The file may have no name, as behind /dev/fd/3.
	}
	for _, record := range []string{target + recordSuffix, path + recordSuffix} {
		var pageSize, checksums int
		switch err := disk.ReadSettings(record, recordVersion, recordLines(&pageSize, &checksums)...); {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENAMETOOLONG):
		case err != nil:
			return format{}, err
		case checksums == 1 && pageSize <= checksumSize:
			return format{}, fmt.Errorf("%s is damaged: a page of %d bytes has no room for a checksum", record, pageSize)
		default:
			return format{pageSize, checksums == 1, "the record " + record}, nil
		}
	}
	return format{}, nil
}

// writeRecord records the settings of an empty file, whose path has no link at its end.
// The caller syncs the folder.
func (s *Store) writeRecord(d disk.FS, path string) error {
	// If the file has just been emptied, a loss of power could bring its old pages back.
	if err := s.file.Sync(); err != nil {
		return err
	}
	pageSize, checksums := s.PageSize(), 0
	if s.config.Checksums {
		checksums = 1
	}
	return d.WriteSettings(path+recordSuffix, recordVersion, recordLines(&pageSize, &checksums)...)
}

// findFormat returns the format of a file of that length, as far as its record or its
// contents prove it. A writer starts an empty file afresh.
func (s *Store) findFormat(length int64) (format, error) {
	if length == 0 && !s.config.ReadOnly {
		return format{}, nil
	}
	if f, err := readRecord(s.config.Path); err != nil || f.pageSize != 0 {
		return f, err
	}
	return detectFormat(s.file, length, s.config.PageSize)
}

// take fills c's zero fields in from f, and refuses any other that differs.
func (c *Config) take(f format) error {
	switch {
	case f.pageSize == 0:
		c.PageSize = cmp.Or(c.PageSize, defaultPageSize)
	case c.PageSize != 0 && c.PageSize != f.pageSize:
		return fmt.Errorf("Config.PageSize is %d, but the file has pages of %d bytes, according to %s", c.PageSize, f.pageSize, f.source)
	case c.Checksums && !f.checksums:
		return fmt.Errorf("Config.Checksums is true, but the file was written with it false, according to %s", f.source)
	default:
		c.PageSize, c.Checksums = f.pageSize, f.checksums
	}
	return nil
}
