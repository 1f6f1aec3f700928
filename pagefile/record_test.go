package pagefile_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/internal/testutil/dirtest"
	"github.com/bufmap/bufmap/pagefile"
)

// written returns the path of a closed file whose given pages hold the letter a.
func written(t *testing.T, c pagefile.Config, numbers ...uint64) string {
	t.Helper()
	r := newRig(t, c)
	for _, n := range numbers {
		require.NoError(t, r.WritePage(t.Context(), n, bytes.Repeat([]byte{'a'}, r.PageSize())))
	}
	require.NoError(t, r.Close())
	return r.config.Path
}

// unrecorded is written for a file as a copy, or an earlier release, leaves it.
func unrecorded(t *testing.T, c pagefile.Config, numbers ...uint64) string {
	t.Helper()
	path := written(t, c, numbers...)
	require.NoError(t, os.Remove(path+".bufmap"))
	return path
}

// requireOpensAs checks the settings that a store comes to have.
func requireOpensAs(t *testing.T, c pagefile.Config, pageSize int, checksums bool) {
	t.Helper()
	s, err := pagefile.Open(c)
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.Equal(t, pageSize, s.PageSize())
	require.Equal(t, checksums, s.Checksums())
}

func requireRefused(t *testing.T, c pagefile.Config, message string) {
	t.Helper()
	for _, c.ReadOnly = range []bool{false, true} {
		_, err := pagefile.Open(c)
		require.ErrorContains(t, err, message)
	}
}

func overwrite(t *testing.T, path string, offset int64, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = f.WriteAt([]byte(text), offset)
	require.NoError(t, err)
	require.NoError(t, f.Close())
}

// testdata/recorded1.bufmap may never change, since users have records like it.
func TestRecordVersion1(t *testing.T) {
	sample := filepath.Join("testdata", "recorded1")
	requireOpensAs(t, pagefile.Config{Path: sample, ReadOnly: true}, 512, true)
	requireRefused(t, pagefile.Config{Path: sample, PageSize: 256}, "recorded1.bufmap")
	want, err := os.ReadFile(sample + ".bufmap")
	require.NoError(t, err)
	got, err := os.ReadFile(written(t, pagefile.Config{PageSize: 512, Checksums: true}) + ".bufmap")
	require.NoError(t, err)
	require.Equal(t, string(want), string(got))
}

func TestAFileKeepsItsSettings(t *testing.T) {
	for _, checksums := range []bool{false, true} {
		path := written(t, pagefile.Config{Checksums: checksums}, 0, 1)
		for _, c := range []pagefile.Config{{}, {ReadOnly: true}, {PageSize: pageSize}, {Checksums: checksums}} {
			c.Path = path
			requireOpensAs(t, c, pageSize, checksums)
		}
		requireRefused(t, pagefile.Config{Path: path, PageSize: 8192}, "PageSize is 8192, but the file has pages of 4096 bytes, according to the record")
		if !checksums {
			requireRefused(t, pagefile.Config{Path: path, Checksums: true}, "Checksums is true, but the file was written with it false")
		}
	}
}

func TestAnEmptyFileGetsANewRecord(t *testing.T) {
	for _, left := range []string{"version 1\npage_size 512\nchecksums 1\n", "version 2\n", "vers"} {
		path := filepath.Join(t.TempDir(), "pages")
		require.NoError(t, os.WriteFile(path+".bufmap", []byte(left), 0o600))
		written(t, pagefile.Config{Path: path}, 0)
		requireOpensAs(t, pagefile.Config{Path: path}, pageSize, false)
	}
}

func TestAnotherFileIsNotTakenForALeftRecord(t *testing.T) {
	other := written(t, pagefile.Config{Path: filepath.Join(t.TempDir(), "pages.bufmap")}, 0)
	_, err := pagefile.Open(pagefile.Config{Path: strings.TrimSuffix(other, ".bufmap")})
	require.ErrorContains(t, err, "is in the way")
	require.Equal(t, []byte("a"), newRig(t, pagefile.Config{Path: other}).contents())
}

func TestTheRecordIsDurableBeforeAnyPage(t *testing.T) {
	want := []string{"sync pages", "create pages.bufmap.new", "write pages.bufmap.new", "sync pages.bufmap.new", "rename pages.bufmap", "syncdir data"}
	for _, failing := range append(want, "") {
		path := filepath.Join(t.TempDir(), "data", "pages")
		var calls []string
		s, err := pagefile.OpenHooked(pagefile.Config{Path: path, PageSize: 512, Checksums: true}, func(c disk.Call) error {
			call := string(c.Op) + " " + filepath.Base(c.Path)
			if c.Op != disk.OpClose {
				calls = append(calls, call)
			}
			if call == failing {
				return disk.Partial{N: 12, Err: disk.ErrNoSpace}
			}
			return nil
		})
		if failing == "" {
			require.NoError(t, err)
			require.Equal(t, want, calls[len(calls)-len(want):])
			require.NoError(t, s.Close())
		} else {
			require.ErrorIs(t, err, pagefile.ErrDiskFull, failing)
		}
		written(t, pagefile.Config{Path: path}, 0)
		requireOpensAs(t, pagefile.Config{Path: path}, pageSize, false)
		require.Equal(t, []string{"pages", "pages.bufmap"}, dirtest.Names(t, filepath.Dir(path)))
	}
}

func TestAReaderBeforeTheFirstWriterGuessesNothing(t *testing.T) {
	path := unrecorded(t, pagefile.Config{})
	reader, err := pagefile.Open(pagefile.Config{Path: path, ReadOnly: true})
	require.NoError(t, err)
	require.NoFileExists(t, path+".bufmap")
	written(t, pagefile.Config{Path: path}, 0, 1)
	require.ErrorContains(t, reader.ReadPage(t.Context(), 0, make([]byte, reader.PageSize())), "open it again")
	require.NoError(t, reader.Close())
}

func TestARecordSavedByAnEditor(t *testing.T) {
	path := written(t, pagefile.Config{}, 0)
	for _, text := range []string{
		"version 1\r\npage_size 4096\r\nchecksums 0\r\n", "\ufeffversion 1\npage_size 4096\nchecksums 0", "\nversion\t1 \n\n  page_size  4096\rchecksums 0\n\n",
	} {
		require.NoError(t, os.WriteFile(path+".bufmap", []byte(text), 0o600))
		requireOpensAs(t, pagefile.Config{Path: path}, pageSize, false)
	}
}

func TestADamagedOrNewerRecordIsRefusedAndKept(t *testing.T) {
	path := written(t, pagefile.Config{}, 0)
	for text, message := range map[string]string{
		"":                                         `is damaged: it lacks the line "version N"`,
		"\xff\xfev\x00e\x00r\x00":                  "save it as UTF-8",
		"version 1\npage_size 40":                  `lacks the line "checksums N"`,
		"version 1\npage_size 4k\nchecksums 0\n":   `lacks the line "page_size N"`,
		"version 1\npage_size 0\nchecksums 0\n":    "page_size is 0; it must be from 1 to",
		"version 1\npage_size 4\nchecksums 1\n":    "no room for a checksum",
		"version 1\npage_size 8\nchecksums 0\nx 1": "more lines",
		"version 2\nanything else":                 "format version 2; this release reads version 1",
	} {
		require.NoError(t, os.WriteFile(path+".bufmap", []byte(text), 0o600))
		requireRefused(t, pagefile.Config{Path: path, PageSize: pageSize}, message)
		kept, err := os.ReadFile(path + ".bufmap")
		require.NoError(t, err)
		require.Equal(t, text, string(kept))
	}
}

func TestTheRecordIsFoundThroughALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "pages"), filepath.Join(t.TempDir(), "link")
	dirtest.Link(t, target, link)
	written(t, pagefile.Config{Path: link}, 0, 1)
	require.NoFileExists(t, link+".bufmap")
	requireOpensAs(t, pagefile.Config{Path: target}, pageSize, false)
	requireOpensAs(t, pagefile.Config{Path: link}, pageSize, false)

	// This is what moving only the file, and leaving a link in its place, comes to.
	require.NoError(t, os.Rename(target+".bufmap", link+".bufmap"))
	requireOpensAs(t, pagefile.Config{Path: link}, pageSize, false)
}

func TestChecksumsProveTheSettings(t *testing.T) {
	for name, c := range map[string]struct {
		size    int
		pages   []uint64
		damaged []int64
	}{
		"the usual":                    {4096, []uint64{0, 1, 2, 3}, nil},
		"one tiny page":                {5, []uint64{0}, nil},
		"no power of two":              {1000, []uint64{0, 1, 2}, nil},
		"large pages":                  {1 << 20, []uint64{0}, nil},
		"a long hole at the start":     {4096, []uint64{5001}, nil},
		"a damaged first page":         {4096, []uint64{0, 1}, []int64{0}},
		"damage at the start and last": {4096, []uint64{0, 1, 2, 3}, []int64{0, 1, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			path := unrecorded(t, pagefile.Config{PageSize: c.size, Checksums: true}, c.pages...)
			for _, n := range c.damaged {
				overwrite(t, path, n*int64(c.size), "damage")
			}
			requireOpensAs(t, pagefile.Config{Path: path}, c.size, true)
			requireOpensAs(t, pagefile.Config{Path: path, PageSize: c.size}, c.size, true)
			requireRefused(t, pagefile.Config{Path: path, PageSize: 2048, Checksums: true}, "according to their checksums")
			require.NoFileExists(t, path+".bufmap")
		})
	}
}

func TestASQLiteHeaderProvesTheSettings(t *testing.T) {
	path := copyOf(t, "words.db")
	requireOpensAs(t, pagefile.Config{Path: path}, 1024, false)
	requireRefused(t, pagefile.Config{Path: path, PageSize: 512}, "pages of 1024 bytes, according to its SQLite header")
	requireRefused(t, pagefile.Config{Path: path, Checksums: true}, "according to its SQLite header")
	require.NoFileExists(t, path+".bufmap")

	require.NoError(t, os.Truncate(path, 1<<16))
	overwrite(t, path, 16, "\x00\x01")
	requireOpensAs(t, pagefile.Config{Path: path}, 1<<16, false)
	overwrite(t, path, 16, "\x04\x10") // no size that SQLite has
	requireOpensAs(t, pagefile.Config{Path: path, PageSize: 1024}, 1024, false)

	path = unrecorded(t, pagefile.Config{Checksums: true}, 0, 1)
	overwrite(t, path, 0, "SQLite format 3\x00\x10\x00")
	requireOpensAs(t, pagefile.Config{Path: path, Checksums: true}, pageSize, true)
}

func TestAFileThatProvesNothingGoesByConfig(t *testing.T) {
	plain, zeros, damaged := unrecorded(t, pagefile.Config{}, 0, 1), unrecorded(t, pagefile.Config{}), unrecorded(t, pagefile.Config{Checksums: true}, 0)
	require.NoError(t, os.Truncate(zeros, 2*pageSize))
	overwrite(t, damaged, 0, "damage")
	for _, path := range []string{plain, zeros, damaged} {
		requireOpensAs(t, pagefile.Config{Path: path, PageSize: 512}, 512, false)
		requireOpensAs(t, pagefile.Config{Path: path, PageSize: pageSize, Checksums: true}, pageSize, true)
		require.NoFileExists(t, path+".bufmap")
	}

	longest := filepath.Join(t.TempDir(), strings.Repeat("n", 255)) // It leaves no room for the suffix.
	if os.Rename(plain, longest) == nil {
		requireOpensAs(t, pagefile.Config{Path: longest, PageSize: pageSize}, pageSize, false)
	}
}

func TestOpenReadsLittleOfALargeFile(t *testing.T) {
	path := unrecorded(t, pagefile.Config{}, 0, 1<<16-1)
	read := 0
	s, err := pagefile.OpenHooked(pagefile.Config{Path: path, PageSize: pageSize, ReadOnly: true}, func(c disk.Call) error {
		read += c.Len
		return nil
	})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	require.Less(t, read, 9<<20)
}
