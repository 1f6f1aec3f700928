package disk

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// usualAlignment suits the devices of a kernel too old to tell us theirs.
const usualAlignment = 4096

// Direct makes the file's reads and writes bypass the kernel's cache. From then on
// their offsets, lengths and addresses must be multiples of the alignment.
func (f *File) Direct() (alignment int, err error) {
	fd := int(f.f.Fd())
	// Some file systems take the flag and go on using the cache, so they are asked.
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) == nil && system.Type == unix.TMPFS_MAGIC {
		return 0, fmt.Errorf("%w: the file is on tmpfs, which has no storage but the cache", errors.ErrUnsupported)
	}
	refused := fmt.Errorf("%w: the file system has no direct I/O for this file", errors.ErrUnsupported)
	alignment = usualAlignment
	var info unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_DIOALIGN, &info) == nil && info.Mask&unix.STATX_DIOALIGN != 0 {
		if info.Dio_offset_align == 0 {
			return 0, refused
		}
		alignment = int(max(info.Dio_offset_align, info.Dio_mem_align))
	}
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err == nil {
		_, err = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags|unix.O_DIRECT)
	}
	if errors.Is(err, unix.EINVAL) {
		return 0, refused
	}
	return alignment, pathError("fcntl", f.Name(), err)
}
