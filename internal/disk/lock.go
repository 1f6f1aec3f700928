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
type FolderLock struct{ holder *lockHolder }

type lockHolder struct {
	kind string
	info fs.FileInfo
	file *File // shared by the holders of one folder
	// offered is set while the next store of its kind may take the holder's place.
	offered bool
}

// The system's lock keeps other processes out. Within this one, stores of different
// kinds have no file in common and may share a folder, and so its lock.
var holders struct {
	sync.Mutex
	all []*lockHolder
}

// LockFolder is [File.Lock] for a folder and one kind of store. The lock keeps a
// descriptor. Like a file's, it ends when its holder is collected as garbage.
func LockFolder(dir, kind string) (*FolderLock, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	holder := &lockHolder{kind: kind, info: info}
	if err := process.with(func() error { return holder.acquire(dir) }); err != nil {
		return nil, err
	}
	l := &FolderLock{holder}
	runtime.AddCleanup(l, (*lockHolder).release, holder)
	return l, nil
}

// Unlock gives the lock up. It may be repeated, and called on nil.
func (l *FolderLock) Unlock() {
	if l != nil {
		l.holder.release()
	}
}

// Offer is for a store that its program may be about to abandon. Until Keep, a new
// store of this process takes the lock over. Other processes are still refused,
// since nobody could tell afterwards that one had written.
func (l *FolderLock) Offer() {
	if l == nil {
		return
	}
	holders.Lock()
	defer holders.Unlock()
	l.holder.offered = true
}

// Keep withdraws any offer. It fails for good once the lock has been taken over: what
// the store remembers of the folder may be older than the files.
func (l *FolderLock) Keep() error {
	holders.Lock()
	defer holders.Unlock()
	if !slices.Contains(holders.all, l.holder) {
		return errTakenOver
	}
	l.holder.offered = false
	return nil
}

func (h *lockHolder) acquire(dir string) error {
	holders.Lock()
	defer holders.Unlock()
	for _, other := range holders.all {
		if os.SameFile(other.info, h.info) {
			if other.kind == h.kind && !other.offered {
				return errOtherWriter
			}
			h.file = other.file
		}
	}
	if h.file == nil {
		f, err := openToLock(dir)
		if err != nil {
			return err
		}
		h.file = &File{f: f}
		if err := h.file.Lock(); err != nil {
			return errors.Join(err, h.file.Close())
		}
	}
	holders.all = slices.DeleteFunc(holders.all, func(other *lockHolder) bool { return other.file == h.file && other.kind == h.kind })
	holders.all = append(holders.all, h)
	return nil
}

func (h *lockHolder) release() {
	holders.Lock()
	defer holders.Unlock()
	i := slices.Index(holders.all, h)
	if i < 0 {
		return
	}
	holders.all = slices.Delete(holders.all, i, i+1)
	if !slices.ContainsFunc(holders.all, func(other *lockHolder) bool { return other.file == h.file }) {
		_ = h.file.Close() // nothing was written through it
	}
}
