package wal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ErrNotLog means that a file does not start as a log does.
var ErrNotLog = errors.New("wal: not a log")

// A Record is one append, read back.
type Record struct {
	// Start is the record's position, and End is what Append returned.
	Start, End Position
	// Payload is valid until the visit returns.
	Payload []byte
}

// Damage is the reason why some bytes are not a record.
type Damage string

// The kinds of damage.
const (
	Intact      Damage = ""
	CutShort    Damage = "cut short"
	BadLength   Damage = "impossible length"
	BrokenChain Damage = "wrong previous position"
	BadChecksum Damage = "wrong checksum"
)

// A Tail says where a log's records end, and why.
type Tail struct {
	// Last is the start of the last record, or zero if there is none.
	Last Position
	// End is where the next record belongs.
	End Position
	// Damage is what lies at End. It is Intact if nothing does.
	Damage Damage
}

// Scan reads a log from its first byte and visits its records in order. It
// stops at the first bytes that are not the next record. A crash leaves such
// bytes, so they are no error: an error is r's, visit's or [ErrNotLog].
func Scan(r io.Reader, visit func(Record) error) (Tail, error) {
	s := scanner{in: bufio.NewReaderSize(r, 64<<10), tail: Tail{End: First}}
	more, err := s.readMagic()
	for more {
		if more, err = s.readRecord(); more {
			err = visit(Record{Start: s.tail.Last, End: s.tail.End, Payload: s.payload.Bytes()})
			more = err == nil
		}
	}
	return s.tail, err
}

// A scanner's steps report whether the log goes on.
type scanner struct {
	in      *bufio.Reader
	tail    Tail
	payload bytes.Buffer
}

func (s *scanner) readMagic() (bool, error) {
	// The extra byte tells whether anything follows.
	b, err := s.in.Peek(len(magic) + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return s.stopAt(err)
	}
	switch start := string(b); {
	case strings.HasPrefix(start, magic):
		_, err = s.in.Discard(len(magic))
		return err == nil, err
	case len(b) <= len(magic) && strings.HasPrefix(magic, strings.TrimRight(start, "\x00")):
		return s.stop(CutShort) // by a crash while the log was being created
	}
	return false, fmt.Errorf("%w: it starts with %q, not %q", ErrNotLog, b[:min(len(b), len(magic))], magic)
}

func (s *scanner) readRecord() (bool, error) {
	b, err := s.in.Peek(HeaderSize)
	if len(b) == 0 && errors.Is(err, io.EOF) {
		return s.stop(Intact)
	}
	if err != nil {
		return s.stopAt(err)
	}
	h := header(b)
	if h.length() < HeaderSize || h.length() > maxRecord {
		return s.stop(BadLength)
	}
	if h.prev() != s.tail.Last {
		return s.stop(BrokenChain)
	}

	// The buffer grows with the bytes that are really there, whatever the
	// length claims.
	s.payload.Reset()
	if _, err := io.CopyN(&s.payload, s.in, int64(h.length())); err != nil {
		return s.stopAt(err)
	}
	s.payload.Next(HeaderSize)
	if h.checksum() != checksum(s.tail.End, hashPayload(s.payload.Bytes())) {
		return s.stop(BadChecksum)
	}
	s.tail.Last, s.tail.End = s.tail.End, s.tail.End+Position(h.length())
	return true, nil
}

func (s *scanner) stop(d Damage) (bool, error) {
	s.tail.Damage = d
	return false, nil
}

// stopAt tells the end of the file from a failed read, which must never pass for
// a torn tail: recovery would cut off good records.
func (s *scanner) stopAt(err error) (bool, error) {
	if errors.Is(err, io.EOF) {
		return s.stop(CutShort)
	}
	return false, fmt.Errorf("wal: reading the record at %d: %w", s.tail.End, err)
}
