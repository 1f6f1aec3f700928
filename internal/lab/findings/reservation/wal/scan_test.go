package wal

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func ignore(Record) error { return nil }

// wholeRecords counts the records that end within the first n bytes of a log.
func wholeRecords(payloads [][]byte, n int) (count int, end Position) {
	for end = First; count < len(payloads); count++ {
		next := end + Position(HeaderSize+len(payloads[count]))
		if next > Position(n) {
			break
		}
		end = next
	}
	return count, end
}

func TestScanStopsAtEveryCut(t *testing.T) {
	payloads := randomPayloads(2, 8, 30)
	file := image(t, Config{}, payloads...)
	for n := range len(file) + 1 {
		count, end := wholeRecords(payloads, n)
		got, tail := scanImage(t, file[:n])
		require.Equal(t, payloads[:count], got)
		require.Equal(t, end, tail.End)
		require.Equal(t, end != Position(n), tail.Damage == CutShort)
	}
}

func TestScanCatchesEveryFlippedBit(t *testing.T) {
	payloads := randomPayloads(3, 4, 20)
	file := image(t, Config{}, payloads...)
	seen := map[Damage]bool{}
	for bit := 8 * len(magic); bit < 8*len(file); bit++ {
		flipped := bytes.Clone(file)
		flipped[bit/8] ^= 1 << (bit % 8)
		count, _ := wholeRecords(payloads, bit/8)
		got, tail := scanImage(t, flipped)
		require.Equal(t, payloads[:count], got)
		seen[tail.Damage] = true
	}
	assert.Equal(t, map[Damage]bool{CutShort: true, BadLength: true, BrokenChain: true, BadChecksum: true}, seen)
}

func TestRecordIsValidOnlyWhereItWasWritten(t *testing.T) {
	short, long := image(t, Config{}, texts("a", "x")...), image(t, Config{}, texts("longer")...)
	moved := short[len(short)-HeaderSize-1:] // Its previous position suits both.
	got, tail := scanImage(t, slices.Concat(long, moved))
	assert.Equal(t, texts("longer"), got)
	assert.Equal(t, BadChecksum, tail.Damage)
}

func TestFailedReadIsNotATornTail(t *testing.T) {
	file := image(t, Config{}, texts("one", "two")...)
	for n := range len(file) + 1 {
		_, err := Scan(io.MultiReader(bytes.NewReader(file[:n]), iotest.ErrReader(errInjected)), ignore)
		require.ErrorIs(t, err, errInjected)
	}
}

func TestVisitEndsAScan(t *testing.T) {
	visits := 0
	_, err := Scan(bytes.NewReader(image(t, Config{}, texts("one", "two")...)), func(Record) error {
		visits++
		return errInjected
	})
	assert.ErrorIs(t, err, errInjected)
	assert.Equal(t, 1, visits)
}

// FuzzScan checks that whatever a scan accepts is, byte for byte, what appending
// those records would write.
func FuzzScan(f *testing.F) {
	rng := rand.New(rand.NewPCG(4, 0))
	for seed := range uint64(200) {
		file := image(f, Config{Buffers: 1}, randomPayloads(seed, 6, 40)...)
		from, to := rng.IntN(len(file)), rng.IntN(len(file))
		piece := bytes.Clone(file[from:min(len(file), from+rng.IntN(60))])
		switch seed % 3 {
		case 0:
			copy(file[to:], piece)
		case 1:
			file = slices.Insert(file, to, piece...)
		default:
			clear(file[from : from+len(piece)])
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := Scan(bytes.NewReader(file), ignore); errors.Is(err, ErrNotLog) {
			require.False(t, bytes.HasPrefix(file, []byte(magic)))
			return
		}
		payloads, tail := scanImage(t, file)
		again := image(t, Config{Buffers: 1}, payloads...)
		require.Len(t, again, int(tail.End))
		require.Equal(t, tail.Damage == Intact, bytes.Equal(again, file))
		if len(payloads) > 0 {
			require.Equal(t, again, file[:tail.End])
		}
	})
}
