//go:build !linux || purego

package disk

// Without vectored I/O each buffer takes a call.
const maxBuffers = 1

func (f *File) vectored(op Op, buffers [][]byte, offset int64) (int, error) {
	return f.transfer(op, buffers[0], offset)
}
