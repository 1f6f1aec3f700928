package bank

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Both matchers are checked against a plain loop, at every length, with matches
// lying in wait just past the end.
func TestMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= 130; n++ {
		for _, want := range []Mark{0, 1, 0x80, 0xff} {
			for _, rarity := range []int{2, 40, 1000} {
				marks := slices.Repeat([]Mark{want}, n+chunkMarks)[:n]
				var expected []int
				for i := range marks {
					if random.IntN(rarity) == 0 {
						expected = append(expected, i)
					} else {
						marks[i] ^= 1 << random.IntN(8)
					}
				}
				for name, matcher := range map[string]func([]Mark, Mark) (int, uint64){Vector(): match, "words": matchWords} {
					var got []int
					for from := 0; from < n; from += chunkMarks {
						skipped, matches := matcher(marks[from:], want)
						from += skipped
						for bit := range chunkMarks {
							if matches>>bit&1 == 1 {
								got = append(got, from+bit)
							}
						}
					}
					require.Equal(t, expected, got, "%s, %d marks", name, n)
				}
			}
		}
	}
}

func TestBanksKeepToThemselves(t *testing.T) {
	for _, c := range []Config{
		{Banks: 3, Ways: 5}, {Banks: 3, Ways: 40, Apart: true}, {Banks: 3, Ways: 5, Scalar: true}, {Banks: 3, Ways: 60, Header: 16},
	} {
		table := New[int64](c)
		for way := range c.Ways {
			require.Equal(t, way, table.Free(1))
			table.Put(1, way, int64(way), 9) // One mark for all, so keys must be compared.
		}
		assert.Equal(t, -1, table.Free(1))
		assert.Equal(t, c.Ways-1, table.Find(1, int64(c.Ways-1), 9))
		assert.Equal(t, -1, table.Find(0, 0, 9), "an empty way's zero key is no entry")
		table.Clear(1, 2)
		assert.Equal(t, -1, table.Find(1, 2, 9))
		assert.Equal(t, 2, table.Free(1))
	}
}

func TestBanksApartShareNoCacheLine(t *testing.T) {
	table := New[int64](Config{Banks: 5, Ways: 3, Apart: true})
	for bank := range 5 {
		assert.Zero(t, uintptr(unsafe.Pointer(&table.keys[bank*table.keyStride]))%cacheLine)
		assert.Zero(t, uintptr(unsafe.Pointer(&table.marks[bank*table.markStride]))%cacheLine)
	}
}

func TestAHeaderStartsACacheLineAndOverlapsNoMark(t *testing.T) {
	c := Config{Banks: 3, Ways: 48, Header: 16}
	table := New[int64](c)
	for bank := range c.Banks {
		assert.Zero(t, uintptr(table.Header(bank))%cacheLine)
		for way := range c.Ways {
			table.Put(bank, way, 1, 9)
		}
	}
	for bank := range c.Banks {
		assert.Zero(t, *(*[16]byte)(table.Header(bank)))
	}
	assert.EqualValues(t, Need[int64](c)+cacheLine, table.Bytes())
}
