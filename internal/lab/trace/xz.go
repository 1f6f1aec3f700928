package trace

import (
	"bytes"
	"io"

	"github.com/ulikunitz/xz"
)

const (
	xzMagic  = "\xfd7zXZ\x00"
	xzFooter = "YZ" // which only zeros may follow
)

// An xzReader also checks for the archive's footer, since package xz takes a cut
// between two blocks for the end.
type xzReader struct {
	*xz.Reader
	packed *tailReader
}

func newXZReader(r io.Reader) (z xzReader, err error) {
	z.packed = &tailReader{Reader: r}
	z.Reader, err = xz.NewReader(buffered(z.packed))
	return z, err
}

func (z xzReader) Read(p []byte) (int, error) {
	n, err := z.Reader.Read(p)
	if isEnd(err) && string(z.packed.tail[:]) != xzFooter {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A tailReader remembers the last bytes that passed, not counting zeros at the
// end of a read.
type tailReader struct {
	io.Reader
	tail [len(xzFooter)]byte
}

func (t *tailReader) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, c := range data[max(0, len(data)-len(t.tail)):] {
		t.tail = [...]byte{t.tail[1], c}
	}
	return n, err
}
