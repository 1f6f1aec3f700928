package pagefile_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/bufpool"
	"github.com/bufmap/bufmap/pagefile"
)

// In testdata/format1, page 2 was never written and page 3 was written with zeros.
// It may never change, since users have files like it.
func TestFormatVersion1(t *testing.T) {
	const size, fills = 512, "ab\x00\x00c"
	old := newRig(t, pagefile.Config{Path: filepath.Join("testdata", "format1"), PageSize: size, Checksums: true, ReadOnly: true})
	fresh := newRig(t, pagefile.Config{PageSize: size, Checksums: true})
	for n, fill := range []byte(fills) {
		want, page := bytes.Repeat([]byte{fill}, size), make([]byte, size)
		require.NoError(t, old.ReadPage(t.Context(), uint64(n), page))
		require.Equal(t, want[:size-4], page[:size-4])
		if n != 2 {
			require.NoError(t, fresh.WritePage(t.Context(), uint64(n), want))
		}
	}
	require.Equal(t, old.file(), fresh.file())
}

func TestTheChecksumCoversTheWholeNumber(t *testing.T) {
	const number = 0x0102030405060708
	page := pageOf(7)
	covered := append(binary.LittleEndian.AppendUint64(nil, number), page[:pageSize-4]...)
	require.Equal(t, crc32.Checksum(covered, crc32.MakeTable(crc32.Castagnoli)), pagefile.Checksum(number, page))
}

func TestChecksumsNameTheDamagedPage(t *testing.T) {
	const second, third = pageSize, 2 * pageSize
	for name, damage := range map[string]func(file []byte){
		"a bit of the data":     func(file []byte) { file[second+100] ^= 1 },
		"a bit of the checksum": func(file []byte) { file[third-1] ^= 0x80 },
		"a torn page":           func(file []byte) { clear(file[second+512 : third]) },
		"a page out of place":   func(file []byte) { copy(file[second:], file[:second]) },
		"a bit in a hole":       func(file []byte) { clear(file[second:third]); file[third-1] = 1 },
	} {
		r := newRig(t, pagefile.Config{Checksums: true})
		r.write(0, 1, 1, 1)
		file := r.file()
		damage(file)
		require.NoError(t, os.WriteFile(r.config.Path, file, 0o600))
		for _, err := range []error{r.ReadPage(t.Context(), 1, pageOf(0)), r.ReadPages(t.Context(), 0, run(0, 0, 0))} {
			require.ErrorIs(t, err, pagefile.ErrChecksum, name)
			require.ErrorContains(t, err, "page 1 holds", name)
		}
		r.write(1, 2)
		require.Equal(t, []byte{1, 2, 1}, r.contents(), name)
	}
}

// The database is what testdata/words.sql makes.
func TestASQLiteDatabase(t *testing.T) {
	c := pagefile.Config{Path: copyOf(t, "words.db"), PageSize: 1024}
	r := newRig(t, c)
	before := r.file()
	pool, err := bufpool.New(bufpool.Config[uint64]{Frames: 2, Store: r.Store, Runs: r.Store})
	require.NoError(t, err)
	size, err := r.Size()
	require.NoError(t, err)
	require.NoError(t, pool.View(t.Context(), 0, func(header []byte) error {
		require.Equal(t, "SQLite format 3\x00", string(header[:16]))
		require.EqualValues(t, r.PageSize(), binary.BigEndian.Uint16(header[16:]))
		require.EqualValues(t, size, binary.BigEndian.Uint32(header[28:]))
		return nil
	}))

	const tableLeaf = 13
	rows, word := 0, regexp.MustCompile(`word-\d{3}`)
	capitalise := func(b []byte) []byte { return word.ReplaceAllFunc(b, bytes.ToUpper) }
	for n := range size {
		page, err := pool.Get(t.Context(), n)
		require.NoError(t, err)
		page.Lock()
		if b := page.Bytes(); b[0] == tableLeaf {
			rows += int(binary.BigEndian.Uint16(b[3:]))
		}
		copy(page.Bytes(), capitalise(page.Bytes()))
		page.MarkDirty(0)
		page.Unlock()
		page.Release()
	}
	require.Equal(t, 300, rows)
	require.NoError(t, pool.Close())
	require.NoError(t, r.Close())
	require.Equal(t, capitalise(before), r.file())

	if sqlite, err := exec.LookPath("sqlite3"); err == nil {
		out, err := exec.Command(sqlite, c.Path, "PRAGMA integrity_check; SELECT count(*) FROM words WHERE word GLOB 'WORD-*'").Output()
		require.NoError(t, err)
		require.Equal(t, "[ok 300]", fmt.Sprintf("%s", bytes.Fields(out)))
	}
}
