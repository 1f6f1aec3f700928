package console

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bufmap/bufmap/internal/lab/report"
)

// CheckPage returns an error if --html names a place that a page cannot or should
// not go, such as one of the inputs.
func CheckPage(path string, inputs []string) error {
	if path == "" {
		return nil
	}
	page, err := os.Stat(path)
	if err != nil {
		if folder, err := os.Stat(beside(path, ".")); err != nil || !folder.IsDir() {
			return fmt.Errorf("--html is %q, and there is no folder %q", path, beside(path, ""))
		}
		return nil
	}
	if page.IsDir() {
		return fmt.Errorf("--html is %q, a folder; it must name a file", path)
	}
	for _, arg := range inputs {
		if input, err := os.Stat(arg); err == nil && os.SameFile(input, page) {
			return fmt.Errorf("--html is %q, which would overwrite the trace", path)
		}
	}
	// In "replay --html wal.txt" the flag has taken the trace for its value.
	if page.Mode().IsRegular() && page.Size() > 0 && !isPage(path) {
		return fmt.Errorf("--html is %q, a file that holds something else; name a new file, or one that ends in .html", path)
	}
	return nil
}

// beside returns the path of a name in the same folder as a file. It cleans nothing,
// since link/.. is the folder above the link's target, and not the link's own.
func beside(path, name string) string {
	folder, _ := filepath.Split(path)
	return folder + name
}

// isPage reports whether a file is HTML, by its name or its first bytes.
func isPage(path string) bool {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".html" || ext == ".htm" {
		return true
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read from
	const doctype = "<!DOCTYPE html"
	start, err := io.ReadAll(io.LimitReader(f, int64(len(doctype))))
	return err == nil && strings.EqualFold(string(start), doctype)
}

func writePage(path string, r *report.Report) error {
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	if err := replace(path, page.Bytes()); err != nil {
		return fmt.Errorf("--html %s: %w", path, err)
	}
	return nil
}

// replace writes a file beside the one at path and renames it, so that a failure
// leaves the old one whole. It follows a link and keeps the old permissions.
func replace(path string, content []byte) error {
	old, err := os.Stat(path)
	if err != nil {
		if link, err := os.Lstat(path); err == nil && link.Mode()&fs.ModeSymlink != 0 {
			return os.WriteFile(path, content, 0o666) // It leads to nothing that could be lost.
		}
	} else if !old.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666) // A device or a pipe.
	} else if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	f, err := os.OpenFile(beside(path, ".bufmap-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		_ = f.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	_, err = f.Write(content)
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}
