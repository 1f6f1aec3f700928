package trace

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

const (
	bufferSize = 64 << 10
	// headSize is how much of a source is examined to learn what it holds.
	headSize = 1 << 10

	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// zstdSkippable opens the files that pzstd writes.
	zstdSkippable = "\x50\x2a\x4d\x18"
	magicSize     = 10 // bzip2's is the longest

	// zstdMostWindow is memory that a header of six bytes can make us allocate.
	zstdMostWindow = 512 << 20
)

// bzip2Magic is a block size, and then the magic number of a block or of the end.
var bzip2Magic = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)

// isEnd is true of io.EOF itself. An error that wraps it is a failure, such as a
// connection that was lost.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // see above

func buffered(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, bufferSize) }

// head returns the first bytes of r without consuming them. Every reader here
// repeats its error, so one met now is reported later, at its line.
func head(r *bufio.Reader) []byte {
	b, _ := r.Peek(headSize)
	return b
}

// decompress undoes gzip, zstd, xz or bzip2, if r is one of them. The caller
// calls release when it has done reading.
func decompress(r *bufio.Reader) (plain *bufio.Reader, release func(), err error) {
	magic, err := r.Peek(magicSize)
	if len(magic) == 0 && !isEnd(err) {
		return nil, nil, err
	}
	a, release := new(archive), func() {}
	switch {
	case hasPrefix(magic, gzipMagic):
		a.kind = "gzip"
		a.r, err = gzip.NewReader(r)
	case hasPrefix(magic, zstdMagic), hasPrefix(magic, zstdSkippable):
		var z *zstd.Decoder
		z, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdMostWindow))
		a.kind, a.r, release = "zstd", z, z.Close
	case hasPrefix(magic, xzMagic):
		a.kind = "xz"
		a.r, err = newXZReader(r)
	case bzip2Magic.Match(magic):
		a.kind, a.r, err = "bzip2", bzip2.NewReader(r), nil
	default:
		return r, release, nil
	}
	if err != nil {
		return nil, nil, archiveError(a.kind, err)
	}
	return buffered(a), release, nil
}

// An archive puts a decompressor's errors in a user's words.
type archive struct {
	kind string
	r    io.Reader
	err  error
}

func (a *archive) Read(p []byte) (n int, err error) {
	if a.err == nil {
		n, err = a.r.Read(p)
		a.err = archiveError(a.kind, err)
	}
	return n, a.err
}

func archiveError(kind string, err error) error {
	switch {
	case err == nil, isEnd(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s archive is cut off", kind)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the zstd archive needs a window past the limit of %d MiB; "+
			"unpack it on the way in, as in zstd -dc --long=31 FILE | bufmap inspect -", zstdMostWindow>>20)
	}
	return fmt.Errorf("the %s archive is damaged: %w", kind, err)
}

// asText returns r as UTF-8, or false if it holds no text. Bytes of a legacy
// code page pass unchanged, since all that a parser interprets is ASCII.
func asText(r *bufio.Reader) (*bufio.Reader, bool) {
	start := head(r)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		utf16 := unicode.UTF16(order, unicode.UseBOM)
		if decoded, err := utf16.NewDecoder().Bytes(start); err == nil && isMostlyASCII(decoded) {
			return buffered(utf16.NewDecoder().Reader(r)), true
		}
	}
	return r, !isBinary(start) && otherArchive(start) == ""
}

// isBinary forgives a stray byte, so that damaged text is reported by line.
// Random bytes have one in 25 that text does not, and records have more.
func isBinary(start []byte) bool {
	odd := 0
	for _, c := range start {
		if c < '\t' || c == 0xff {
			odd++
		}
	}
	return odd > len(start)/50
}

// isMostlyASCII tells real UTF-16 from other bytes decoded as if they were:
// text gives ideographs, of three bytes each, and binary records give zeroes.
func isMostlyASCII(text []byte) bool {
	ascii := 0
	for _, c := range text {
		switch {
		case c == 0:
			return false
		case c < 0x80:
			ascii++
		}
	}
	return ascii > len(text)/4
}
