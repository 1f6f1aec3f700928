package hashfn_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/mapping"
)

// The vectors were computed by PostgreSQL 18.6.
func TestMatchesPostgreSQL(t *testing.T) {
	word := binary.LittleEndian.Uint32
	functions := map[string]func([]byte) uint32{
		"hash_bytes":        hashfn.PGBytes,
		"hash_bytes_uint32": func(b []byte) uint32 { return hashfn.PGUint32(word(b)) },
		"murmurhash32":      func(b []byte) uint32 { return hashfn.Murmur32(word(b)) },
		"hash_combine":      func(b []byte) uint32 { return hashfn.Combine(word(b), word(b[4:])) },
	}
	text, err := os.ReadFile("testdata/hash-vectors.tsv")
	require.NoError(t, err)
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	require.Len(t, rows, 200)
	for _, row := range rows {
		fields := strings.Split(strings.TrimSpace(row), "\t")
		input, err := hex.DecodeString(fields[1])
		require.NoError(t, err)
		assert.Equal(t, fields[2], strconv.FormatUint(uint64(functions[fields[0]](input)), 10), row)
	}
}

var (
	rel = mapping.RelFile{Tablespace: 1663, Database: 5, Relation: 16385}
	tag = mapping.Tag{RelFile: rel, Fork: 2, Block: 0x01020304}
)

func hashesAs[K comparable](t *testing.T, key K, encoding string) {
	t.Helper()
	bytes, err := hex.DecodeString(strings.ReplaceAll(encoding, " ", ""))
	require.NoError(t, err)
	assert.Equal(t, uint64(hashfn.PGBytes(bytes)), hashfn.PG(key))
	assert.Equal(t, xxhash.Sum64(bytes), hashfn.XX(key))
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = hashfn.PG(key) + hashfn.XX(key) + hashfn.Trivial(key) }))
}

func TestKeysHashAsTheirFields(t *testing.T) {
	type ownTag mapping.Tag
	type mixed struct {
		A int8
		B int
		_ uint16
		C [2]uint16
	}
	const relBytes = "7f060000 05000000 01400000 "
	hashesAs(t, tag, relBytes+"02000000 04030201")
	hashesAs(t, ownTag(tag), relBytes+"02000000 04030201")
	hashesAs(t, mapping.RelFileBackend{RelFile: rel, Backend: -1}, relBytes+"ffffffff")
	hashesAs(t, uint64(0x0102030405060708), "0807060504030201")
	hashesAs(t, uintptr(1), "0100000000000000")
	hashesAs(t, mixed{A: -1, B: -2, C: [2]uint16{3, 4}}, "ff feffffffffffffff 0300 0400")
}

// Users may have stored these.
func TestOutputsNeverChange(t *testing.T) {
	assert.Equal(t, "d640ff37 8be86757f43def13 7da5bcb5 1f8287dd a8d154f80f8cba5a", fmt.Sprintf("%x %x %x %x %x", hashfn.PG(tag), hashfn.XX(tag), hashfn.Trivial(tag), hashfn.PG(-7), hashfn.XX(-7)))
}

func TestTrivial(t *testing.T) {
	type pageID int32
	next := tag
	next.Block++
	assert.Equal(t, hashfn.Trivial(tag)+1, hashfn.Trivial(next))
	assert.Equal(t, uint64(16385), hashfn.Trivial(rel))
	assert.Equal(t, uint64(16385), hashfn.Trivial(mapping.RelFileBackend{RelFile: rel}))
	assert.Equal(t, uint64(42), hashfn.Trivial(pageID(42)))
	assert.Equal(t, ^uint64(0), hashfn.Trivial(pageID(-1)))
	assert.NotEqual(t, hashfn.Trivial([2]int32{1, 2}), hashfn.Trivial([2]int32{2, 1}))
}

func TestABadKeyTypePanicsWithRule1sError(t *testing.T) {
	for _, hash := range []func(string) uint64{hashfn.PG[string], hashfn.XX[string], hashfn.Trivial[string]} {
		assert.PanicsWithError(t, "mapping: string cannot be a key: it is no integer; "+
			"a key is an integer, or a struct or array of integers, of at most 32 bytes", func() { hash("page") })
	}
}

func Example() {
	// This is what "select hashint4(1)" returns.
	fmt.Println(int32(hashfn.PGUint32(1)))
	// Output: -1905060026
}
