package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// MkdirAll creates dir and any missing parents, and returns once their names
// are durable.
//
// A call that failed or was killed, or one running beside this one, may have
// made a folder without syncing its name. Folders are made and synced from the
// top down, so that can only be the deepest one that exists, whose name is
// therefore synced too.
func (d FS) MkdirAll(dir string) error {
	dir, err := Resolve(dir)
	if err != nil {
		return err
	}
	parent := filepath.Dir(dir)
	info, err := os.Stat(dir)
	switch {
	case err == nil && !info.IsDir():
		return &fs.PathError{Op: string(OpMkdir), Path: dir, Err: syscall.ENOTDIR}
	case err == nil:
		// A parent that we may not open is not one that we made a folder in.
		if err := d.SyncDir(parent); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return err
		}
		return nil
	case !errors.Is(err, fs.ErrNotExist) || parent == dir:
		return err
	}
	if err := d.MkdirAll(parent); err != nil {
		return err
	}
	if err := d.before(Call{Op: OpMkdir, Path: dir}); err != nil {
		return err
	}
	if err := os.Mkdir(dir, dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.SyncDir(parent)
}

// SyncDir makes durable the names created in, and removed from, dir.
func (d FS) SyncDir(dir string) error {
	err := d.before(Call{Op: OpSyncDir, Path: dir})
	if err == nil {
		err = syncDir(dir)
	}
	// These are the ways in which a system says that it cannot sync a folder at all.
	if IsSyncFailure(err) && (errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EBADF) || errors.Is(err, errors.ErrUnsupported)) {
		return nil
	}
	return err
}

// Names lists a folder, in no order.
func Names(dir string) (names []string, err error) {
	err = inspect(dir, func(f *os.File) (err error) {
		names, err = f.Readdirnames(0)
		return err
	})
	return names, err
}
