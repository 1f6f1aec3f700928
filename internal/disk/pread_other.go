//go:build !unix

package disk

// ReadAt fills p from offset. At the end of the file it returns [io.EOF] and
// the number of bytes that there were.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.readAt(p, offset) }
