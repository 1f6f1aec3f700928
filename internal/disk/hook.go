package disk

import (
	"errors"
	"fmt"
	"io/fs"
)

// An Op is a kind of call on the file system.
type Op string

// The calls that a hook sees.
const (
	OpOpen     Op = "open"
	OpCreate   Op = "create" // an open with os.O_CREATE
	OpRead     Op = "read"
	OpWrite    Op = "write"
	OpSync     Op = "sync"
	OpTruncate Op = "truncate"
	OpClose    Op = "close"
	OpRemove   Op = "remove"
	OpRename   Op = "rename" // Path is the new name
	OpMkdir    Op = "mkdir"
	OpSyncDir  Op = "syncdir"
)

// A Call is a call that is about to be made.
type Call struct {
	Op   Op
	Path string
	// Offset is where a read or write starts, or the size to truncate to.
	Offset int64
	// Len is the number of bytes to read or write.
	Len int
}

// FS is the file system. The zero value is ready to use.
type FS struct {
	// Hook, if set, runs before each call, on the caller's goroutine, and may
	// block. If it returns an error the call is not made, and fails with that
	// error in a [*fs.PathError]. The exceptions are a read or write failed
	// with a [Partial], and a close, which frees the descriptor regardless.
	Hook func(Call) error
}

// A Partial is an error with which a hook lets a read or write transfer its
// first N bytes and then fail with Err.
type Partial struct {
	N   int
	Err error
}

func (p Partial) Error() string { return fmt.Sprintf("%v after %d bytes", p.Err, p.N) }

// Unwrap returns Err.
func (p Partial) Unwrap() error { return p.Err }

func (d FS) before(c Call) error {
	if d.Hook == nil {
		return nil
	}
	return pathError(string(c.Op), c.Path, d.Hook(c))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// IsSyncFailure reports whether err comes from the syncing of a file or folder,
// rather than from a step on the way to it that can be tried again.
func IsSyncFailure(err error) bool {
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && (e.Op == string(OpSync) || e.Op == string(OpSyncDir))
}
