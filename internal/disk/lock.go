package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
)

var (
	errOtherWriter = fmt.Errorf("%w, in this process or another; close that one, or open this one read-only", ErrLocked)
	errTakenOver   = fmt.Errorf("%w: it was opened again after Close failed, so this one may write no more", ErrLocked)
)

// Lock makes f the file's only writer until it is closed or the process dies, or
// fails with [ErrLocked]. It stops only others who ask for the lock, and on a file
// system that has no locks it stops nobody.
func (f *File) Lock() error {
	err := lock(f.f)
	f.locked = err == nil
	return err
}

// A FolderLock is a store's right to write a folder.
type FolderLock struct{ claim *folderClaim }

type folderClaim struct {
	kind string
	info fs.FileInfo
	file *File // shared by the claims on one folder
	// offered is set while the next store of its kind may take the claim's place.
	offered bool
}

// The system's lock keeps other processes out. Within this one, stores of different
// kinds have no file in common and may share a folder, and so its lock.
var claims struct {
	sync.Mutex
	all []*folderClaim
}

// LockFolder is [File.Lock] for a folder and one kind of store. The lock keeps a
// descriptor. Like a file's, it ends when its holder is collected as garbage.
func LockFolder(dir, kind string) (*FolderLock, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	claim := &folderClaim{kind: kind, info: info}
	if err := process.with(func() error { return claim.stake(dir) }); err != nil {
		return nil, err
	}
	l := &FolderLock{claim}
	runtime.AddCleanup(l, (*folderClaim).drop, claim)
	return l, nil
}

// Unlock gives the lock up. It may be repeated, and called on nil.
func (l *FolderLock) Unlock() {
	if l != nil {
		l.claim.drop()
	}
}

// Offer is for a store that its program may be about to abandon. Until Keep, a new
// store of this process takes the lock over. Other processes are still refused,
// since nobody could tell afterwards that one had written.
func (l *FolderLock) Offer() {
	if l == nil {
		return
	}
	claims.Lock()
	defer claims.Unlock()
	l.claim.offered = true
}

// Keep withdraws any offer. It fails for good once the lock has been taken over: what
// the store remembers of the folder may be older than the files.
func (l *FolderLock) Keep() error {
	claims.Lock()
	defer claims.Unlock()
	if !slices.Contains(claims.all, l.claim) {
		return errTakenOver
	}
	l.claim.offered = false
	return nil
}

func (c *folderClaim) stake(dir string) error {
	claims.Lock()
	defer claims.Unlock()
	for _, other := range claims.all {
		if os.SameFile(other.info, c.info) {
			if other.kind == c.kind && !other.offered {
				return errOtherWriter
			}
			c.file = other.file
		}
	}
	if c.file == nil {
		f, err := openToLock(dir)
		if err != nil {
			return err
		}
		c.file = &File{f: f}
		if err := c.file.Lock(); err != nil {
			return errors.Join(err, c.file.Close())
		}
	}
	claims.all = slices.DeleteFunc(claims.all, func(other *folderClaim) bool { return other.file == c.file && other.kind == c.kind })
	claims.all = append(claims.all, c)
	return nil
}

func (c *folderClaim) drop() {
	claims.Lock()
	defer claims.Unlock()
	i := slices.Index(claims.all, c)
	if i < 0 {
		return
	}
	claims.all = slices.Delete(claims.all, i, i+1)
	if !slices.ContainsFunc(claims.all, func(other *folderClaim) bool { return other.file == c.file }) {
		_ = c.file.Close() // nothing was written through it
	}
}
