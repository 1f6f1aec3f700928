package reflog

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/bufmap/bufmap/internal/key"
)

const (
	dumpVersion = 1
	dumpFormat  = "bufmap-dump %d pages=%d"
)

// WriteDump writes a list of pages.
func WriteDump[K comparable](w io.Writer, pageSize int, keys []K) error {
	recording := NewWriter[K](w, pageSize)
	recording.pending = append(fmt.Appendf(nil, dumpFormat+"\n", dumpVersion, len(keys)), recording.pending...)
	for _, k := range keys {
		if !recording.Append(Get, k) {
			break
		}
	}
	return recording.Close()
}

var errCut = errors.New("it is cut short")

// ReadDump returns up to so many keys from the front of the list, if all of that is sound and
// of K's type. It stops when ctx ends.
func ReadDump[K comparable](ctx context.Context, r io.Reader, most int) (keys []K, err error) {
	lines, number := bufio.NewReader(r), 0
	next := func() ([]byte, error) {
		number++
		line, err := lines.ReadSlice('\n')
		switch {
		case err == io.EOF: //nolint:errorlint // Only io.EOF itself is an end.
			err = errCut
		case errors.Is(err, bufio.ErrBufferFull):
			err = errors.New("it is too long for a dump's")
		}
		return line, cmp.Or(err, ctx.Err())
	}
	defer func() {
		if err != nil {
			keys, err = nil, fmt.Errorf("line %d: %w", number, err)
		}
	}()
	pages, header, err := readDumpHeader[K](next)
	if err != nil {
		return nil, err
	}
	numbers := key.OrderOf[K]().Numbers()
	var values []uint64
	for range pages {
		line, err := next()
		if err == nil {
			_, values, err = header.ParseLine(values[:0], line)
		}
		if err != nil {
			return nil, err
		}
		if len(keys) < most {
			keys = append(keys, key.From[K](key.Assemble(numbers, values)))
		}
	}
	return keys, nil
}

func readDumpHeader[K comparable](next func() ([]byte, error)) (pages uint64, h Header, err error) {
	line, err := next()
	if err != nil {
		return 0, h, err
	}
	var v int
	switch n, err := fmt.Sscanf(string(line), dumpFormat, &v, &pages); {
	case n > 0 && v != dumpVersion:
		return 0, h, fmt.Errorf("it is of version %d, and this bufmap reads version %d", v, dumpVersion)
	case err != nil:
		return 0, h, fmt.Errorf("%.30q is not the start of a dump", line)
	}
	if line, err = next(); err == nil {
		h, err = ParseHeader(string(line))
	}
	// Where the numbers lie differs between machines, and does not matter.
	ours := headerOf[K](h.PageSize)
	alike := func(a, b key.Number) bool { return a.Size == b.Size && a.Signed == b.Signed }
	if err == nil && (h.IsTag != ours.IsTag || !slices.EqualFunc(h.Numbers, ours.Numbers, alike)) {
		err = fmt.Errorf("its key type is %s, and the pool's is %s", h.layout(), ours.layout())
	}
	return pages, h, err
}
