package main

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// A bareFile is read and written by the system calls alone, with none of os.File's locking.
type bareFile int

func openBare(path string, direct bool) (bareFile, error) {
	flags := unix.O_RDWR | unix.O_CLOEXEC
	if direct {
		flags |= unix.O_DIRECT
	}
	fd, err := unix.Open(path, flags, 0)
	return bareFile(fd), os.NewSyscallError("open", err)
}

func (f bareFile) pread(buffer []byte, offset int64) error {
	n, err := unix.Pread(int(f), buffer, offset)
	if err == nil && n < len(buffer) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (f bareFile) pwrite(buffer []byte, offset int64) error {
	n, err := unix.Pwrite(int(f), buffer, offset)
	if err == nil && n < len(buffer) {
		return io.ErrShortWrite
	}
	return err
}

func (f bareFile) Close() error { return unix.Close(int(f)) }
