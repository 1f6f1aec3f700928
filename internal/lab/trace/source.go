package trace

import (
	"bufio"
	"bytes"
	"context"
	_ "embed" // for the default trace
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
)

// builtIn is pg_waldump's account of inserts into a table of 1,000 partitions.
//
//go:embed partitions-pg15.waldump.gz
var builtIn []byte

// A Source says where a trace is.
type Source struct {
	Path  string    // "" for the built-in trace, "-" for Stdin
	Stdin io.Reader // nil means os.Stdin
	// Progress, if not nil, is told now and then what share of a file has been
	// read, on the caller's goroutine. A pipe has no size, and reports nothing.
	Progress func(done float64)
}

func (s Source) name() string {
	switch s.Path {
	case "":
		return "partitions-pg15.waldump.gz (built in)"
	case "-":
		return "standard input"
	}
	return s.Path
}

// content is a source's bytes, decompressed.
type content struct {
	*bufio.Reader
	advance func() // calls Source.Progress
	close   func()
}

// A meter counts the bytes on their way from a source.
type meter struct {
	io.Writer
	size, sent atomic.Int64 // size is 0 if unknown
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.Writer.Write(p)
	m.sent.Add(int64(n))
	return n, err
}

func (m *meter) report(progress func(done float64)) {
	if size := m.size.Load(); size > 0 && progress != nil {
		progress(min(1, float64(m.sent.Load())/float64(size)))
	}
}

func (s Source) open(ctx context.Context) (content, error) {
	// Opening and reading can block for ever on a terminal or a pipe. They go
	// on in a goroutine that a cancelled caller need not wait for.
	r, w := io.Pipe()
	m := &meter{Writer: w}
	go func() { w.CloseWithError(withoutPath(s.copyTo(m))) }()
	unwatch := context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	abandon := func() {
		unwatch()
		r.CloseWithError(nil)
	}

	plain, release, err := decompress(buffered(r))
	if err != nil {
		abandon()
		return content{}, err
	}
	return content{plain, func() { m.report(s.Progress) }, func() { abandon(); release() }}, nil
}

func (s Source) copyTo(m *meter) error {
	var r io.Reader
	switch {
	case s.Path == "":
		r = bytes.NewReader(builtIn)
	case s.Path == "-" && s.Stdin != nil:
		r = s.Stdin
	case s.Path == "-":
		r = os.Stdin
	default:
		if info, err := os.Stat(s.Path); err == nil && info.IsDir() {
			return errors.New("this is a folder; name one trace file, or - for standard input")
		}
		f, err := os.Open(s.Path)
		if err != nil {
			return err
		}
		defer f.Close() //nolint:errcheck // only read from
		r = f
	}
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			m.size.Store(info.Size())
		}
	}
	_, err := io.Copy(m, r)
	return err
}

// withoutPath strips the path from an error, since every message starts with it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
