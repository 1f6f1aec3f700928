package reflog

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

func TestTheTextOfVersion1(t *testing.T) {
	var text bytes.Buffer
	w := NewWriter[mapping.RelFileBackend](&text, 4096)
	for op := range Drop + 1 {
		require.True(t, w.Append(op, mapping.RelFileBackend{RelFile: mapping.RelFile{Relation: 7}, Backend: -int32(op)}))
	}
	require.NoError(t, w.Close())
	assert.Equal(t, `bufmap-references 1 page-size=4096 key=u32@0,u32@4,u32@8,i32@12
get 0 0 7 0
create 0 0 7 -1
ring-get 0 0 7 -2
ring-create 0 0 7 -3
prefetch 0 0 7 -4
drop 0 0 7 -5
`, text.String())

	text.Reset()
	require.NoError(t, NewWriter[mapping.Tag](&text, 8192).Close())
	assert.Equal(t, "bufmap-references 1 page-size=8192 key=tag\n", text.String())
}

// roundTrip checks that a key comes back as the words that a table hashes, and
// that recording it allocates nothing.
func roundTrip[K comparable](t *testing.T, k K) {
	t.Helper()
	var text bytes.Buffer
	w := NewWriter[K](&text, 512)
	assert.Zero(t, testing.AllocsPerRun(3, func() { w.Append(RingCreate, k) }), "%T", k)
	require.NoError(t, w.Close())

	lines := strings.Split(text.String(), "\n")
	h, err := ParseHeader(lines[0])
	require.NoError(t, err)
	assert.Equal(t, lines[0], h.String())
	op, values, err := h.ParseLine(nil, []byte(lines[1]))
	require.NoError(t, err)
	assert.Equal(t, RingCreate, op)
	hasher, err := key.NewHasher[K](nil, 1)
	require.NoError(t, err)
	assert.Equal(t, hasher.Clear(key.Load(k)), key.Assemble(h.Numbers, values), "%T", k)
}

func TestEveryKindOfKeyComesBack(t *testing.T) {
	type padded struct {
		a int8
		b uint64
		_ uint16
		c [3]int16
	}
	var longest [key.MaxSize]int8
	for i := range longest {
		longest[i] = math.MinInt8
	}
	roundTrip(t, uint8(255))
	roundTrip(t, -7)
	roundTrip(t, uintptr(7))
	roundTrip(t, int64(math.MinInt64))
	roundTrip(t, uint64(1<<63+5))
	roundTrip(t, [2]uint32{1, 2})
	roundTrip(t, [4]uint64{1, math.MaxUint64, 3, 4 << 32})
	roundTrip(t, padded{a: -1, b: 1<<40 + 2, c: [3]int16{-3, 4, 5}})
	roundTrip(t, longest)
	roundTrip(t, mapping.Tag{RelFile: mapping.RelFile{Tablespace: 1, Database: 2, Relation: 3}, Fork: 4, Block: 5})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestGoroutinesLoseNoLineAndTearNone(t *testing.T) {
	const goroutines, each = 4, 5000
	var text []byte
	w := NewWriter[[2]uint32](writerFunc(func(p []byte) (int, error) {
		assert.True(t, bytes.HasSuffix(p, []byte("\n")))
		text = append(text, p...)
		return len(p), nil
	}), 512)
	var wg sync.WaitGroup
	for g := range uint32(goroutines) {
		wg.Go(func() {
			for i := range uint32(each) {
				w.Append(Get, [2]uint32{g, i})
			}
		})
	}
	wg.Wait()
	require.NoError(t, w.Close())

	first, rest, _ := bytes.Cut(text, []byte("\n"))
	h, err := ParseHeader(string(first))
	require.NoError(t, err)
	var next [goroutines]uint64
	for line := range bytes.Lines(rest) {
		_, values, err := h.ParseLine(nil, line)
		require.NoError(t, err)
		require.Equal(t, next[values[0]], values[1])
		next[values[0]]++
	}
	assert.Equal(t, [goroutines]uint64{each, each, each, each}, next)
}

func TestAFailureEndsTheRecording(t *testing.T) {
	full := errors.New("the disk is full")
	for want, write := range map[error]func() (int, error){
		full:             func() (int, error) { return 0, full },
		io.ErrShortWrite: func() (int, error) { return 1, nil },
		errPanicked:      func() (int, error) { panic("the writer's own") },
	} {
		calls := 0
		w := NewWriter[int](writerFunc(func([]byte) (int, error) { calls++; return write() }), 512)
		fill := func() {
			for i := 0; w.Append(Get, i); i++ {
				require.Less(t, i, bufferSize)
			}
		}
		if errors.Is(want, errPanicked) {
			require.PanicsWithValue(t, "the writer's own", fill)
		}
		fill()
		assert.False(t, w.Append(Get, 0))
		require.ErrorIs(t, w.Close(), want)
		require.ErrorIs(t, w.Close(), want)
		assert.Equal(t, 1, calls)
	}
}

func TestNothingIsWrittenAfterClose(t *testing.T) {
	calls := 0
	w := NewWriter[int](writerFunc(func(p []byte) (int, error) { calls++; return len(p), nil }), 512)
	require.NoError(t, w.Close())
	assert.False(t, w.Append(Get, 1))
	require.NoError(t, w.Close())
	assert.Equal(t, 1, calls)
}

func TestMalformedText(t *testing.T) {
	for text, want := range map[string]string{
		" 2 whatever":                    "of version 2, and this bufmap reads version 1",
		"":                               "is not of the form",
		" 1 page-size=0 key=tag":         "is not of the form",
		" 1 page-size=1 key=u24@0":       `"u24@0" in the header`,
		" 1 page-size=1 key=f64@0":       `"f64@0" in the header`,
		" 1 page-size=1 key=u128@0":      `"u128@0" in the header`,
		" 1 page-size=1 key=u64@25":      `"u64@25" in the header`,
		" 1 page-size=1 key=u8@-1":       `"u8@-1" in the header`,
		" 1 page-size=1 key=u16@0,u16@1": `"u16@1" in the header`,
	} {
		_, err := ParseHeader(Magic + text)
		require.ErrorContains(t, err, want)
	}
	h, err := ParseHeader(Magic + " 1 page-size=1 key=u8@0,i8@1")
	require.NoError(t, err)
	for line, want := range map[string]string{
		"put 1 1":   `"put" is not one of get, create`,
		"get 1":     "has 1 of the key's 2 numbers",
		"get 1 1 1": "more than the key's 2 numbers",
		"get -1 1":  `"-1" is not a number that fits u8@0`,
		"get 1 128": `"128" is not a number that fits i8@1`,
	} {
		_, _, err := h.ParseLine(nil, []byte(line))
		require.ErrorContains(t, err, want)
	}
}
