package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// A segment is the magic and then records.
const magic = "btree log 1\n"

// A record is a checksum and a length, of four bytes each, and a body. A put's body is
// a page's number, a key and a value. Any longer one has a number and an image for
// each of its pages.
type record []byte

const (
	lengthAt, bodyAt   = 4, 8
	putSize, imageSize = 3 * 8, 8 + pageSize
)

var le = binary.LittleEndian

func putRecord(number, key, value uint64) record {
	r := make(record, bodyAt, bodyAt+putSize)
	return seal(le.AppendUint64(le.AppendUint64(le.AppendUint64(r, number), key), value))
}

func imageRecord(pages []*poolPage) record {
	r := make(record, bodyAt)
	for _, page := range pages {
		r = append(le.AppendUint64(r, page.Key()), page.Bytes()...)
	}
	return seal(r)
}

func seal(r record) record {
	le.PutUint32(r[lengthAt:], uint32(len(r)))
	le.PutUint32(r, crc32.ChecksumIEEE(r[lengthAt:]))
	return r
}

// readSegment returns the records before the first that is cut short or fails its
// checksum, and whether there was one.
func readSegment(path string) (records []record, torn bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) <= len(magic) {
		return nil, false, nil // It was never begun, or a crash tore its magic.
	}
	rest, isLog := bytes.CutPrefix(data, []byte(magic))
	if err == nil && !isLog {
		err = fmt.Errorf("%s is not a tree's log of version 1", path)
	}
	for len(rest) >= bodyAt {
		n := int(le.Uint32(rest[lengthAt:]))
		if n <= bodyAt || n > len(rest) || le.Uint32(rest) != crc32.ChecksumIEEE(rest[lengthAt:n]) {
			break
		}
		records, rest = append(records, rest[:n]), rest[n:]
	}
	// A killed process may have left records unsynced, and pages will depend on them.
	return records, len(rest) > 0, errors.Join(err, syncPath(path, os.O_RDWR))
}

func createSegment(path string) (*os.File, error) {
	err := os.WriteFile(path, []byte(magic), 0o600)
	if err = errors.Join(err, syncPath(path, os.O_RDWR), syncFolderOf(path)); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// removeSegments removes each durably before the next. Give the old one first: if a
// crash left only that, recovery would take pages back in time.
func removeSegments(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := syncFolderOf(path); err != nil {
			return err
		}
	}
	return nil
}

func syncFolderOf(path string) error {
	if runtime.GOOS == "windows" { // It cannot sync a folder.
		return nil
	}
	return syncPath(filepath.Dir(path), os.O_RDONLY)
}

func syncPath(path string, flag int) error {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
