package disk

import "golang.org/x/sys/unix"

// Direct makes the file's reads and writes bypass the kernel's cache. From then on
// their offsets, lengths and addresses must be multiples of the alignment.
func (f *File) Direct() (alignment int, err error) {
	_, err = unix.FcntlInt(f.f.Fd(), unix.F_NOCACHE, 1)
	return 4096, pathError("fcntl", f.Name(), err)
}
