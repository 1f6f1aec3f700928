package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/bufmap/bufmap/mapping"
)

// An oracleGeneral record is little-endian: a 32-bit time, a 64-bit id, a
// 32-bit size, and the 64-bit number of the record that next uses the id.
const (
	oracleSize     = 24
	oracleIDAt     = 4
	oracleNextUse  = 16
	oracleMostNext = 1 << 48
)

// resemblesOracle judges a format that has no magic number by its one field
// with a narrow range. A next use that never comes is -1 or the largest number.
func resemblesOracle(start []byte) bool {
	if len(start) < oracleSize || len(bytes.Trim(start, "\x00")) == 0 {
		return false
	}
	for record := range slices.Chunk(start[:len(start)-len(start)%oracleSize], oracleSize) {
		next := int64(binary.LittleEndian.Uint64(record[oracleNextUse:]))
		if next < -1 || next > oracleMostNext && next != math.MaxInt64 {
			return false
		}
	}
	return true
}

func parseOracle(in *input, out *tally) error {
	out.useIDs()
	var record [oracleSize]byte
	for {
		n, err := io.ReadFull(in.r, record[:])
		if isEnd(err) {
			return nil
		}
		in.number++
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the record is cut off after %d of its %d bytes", n, oracleSize)
		case err != nil:
			return err
		}
		if err := out.add(wideTag(mapping.RelFile{}, binary.LittleEndian.Uint64(record[oracleIDAt:]))); err != nil {
			return err
		}
	}
}
