package wal

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// A Position is an offset in the log's file. No record starts at zero.
type Position uint64

// magic opens the file. Its last byte is the version of the format. Records follow
// it without padding.
const magic = "bufmapW\x01"

const (
	// First is where a log's first record starts.
	First = Position(len(magic))
	// HeaderSize is the number of bytes that a record adds to its payload.
	HeaderSize = 16
	// MaxPayload is the most bytes that one record can carry.
	MaxPayload = 16 << 20

	maxRecord = HeaderSize + MaxPayload
)

// A span is a record's place in the log.
type span struct {
	prev       Position // the start of the record before; zero for the first
	start, end Position
}

// A header precedes each payload. Its fields are little-endian: the record's
// length with the header (4 bytes), its checksum (4) and the start of the record
// before it (8).
type header [HeaderSize]byte

func (h *header) length() uint32   { return binary.LittleEndian.Uint32(h[0:]) }
func (h *header) checksum() uint32 { return binary.LittleEndian.Uint32(h[4:]) }
func (h *header) prev() Position   { return Position(binary.LittleEndian.Uint64(h[8:])) }

func (h *header) fill(s span, payloadHash uint64) {
	binary.LittleEndian.PutUint32(h[0:], uint32(s.end-s.start))
	binary.LittleEndian.PutUint32(h[4:], checksum(s.start, payloadHash))
	binary.LittleEndian.PutUint64(h[8:], uint64(s.prev))
}

// hashPayload is the costly half of a checksum. It needs no position, so an
// appender does it before it takes a lock.
func hashPayload(payload []byte) uint64 { return xxhash.Sum64(payload) }

// checksum depends on a record's start, so that the record is valid only where
// it was written. The hash covers the length, and a reader knows exactly what
// the previous position must be.
func checksum(start Position, payloadHash uint64) uint32 {
	return uint32(payloadHash) ^ uint32(start)
}
