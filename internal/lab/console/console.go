// Package console is the command's side of a run: it shows the progress, delivers the
// report to standard output and to a page, and fits what it prints to the terminal.
package console

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

// An Output is where and how a report goes.
type Output struct {
	Stdout, Stderr io.Writer
	// Format is one of [report.Formats].
	Format string
	// Page is a path for the report in HTML, or empty.
	Page string
}

// Work fills a report, and tells progress the share of it that is done.
type Work func(r *report.Report, progress func(done float64)) error

// Produce does a command's work and writes the report. If the work is interrupted
// or fails, whatever it had measured is written all the same.
func (o Output) Produce(command string, work Work) error {
	r := &report.Report{Command: command, Machine: measure.ThisMachine()}
	progress, finish := progressBar(o.Stderr)
	err := work(r, progress)
	finish()
	if r.Interrupted = errors.Is(err, context.Canceled); r.Interrupted {
		err = errors.New("interrupted")
	}
	if err != nil && len(r.Rows)+len(r.Findings) == 0 {
		return err
	}
	// The page is first, since a reader that has stopped can hold up the output.
	if o.Page != "" {
		err = errors.Join(err, writePage(o.Page, r))
	}
	if !o.showsWarnings() {
		for _, warning := range r.Warnings {
			Complain(o.Stderr, "bufmap: warning: "+text.Printable(warning))
		}
	}
	// A reader that leaves early, as head does, has all that it wants.
	if writeErr := r.Write(o.Stdout, o.Format, width(o.Stdout)); !errors.Is(writeErr, syscall.EPIPE) {
		err = errors.Join(err, writeErr)
	}
	return err
}

// showsWarnings reports whether the report, which has the warnings in every format,
// ends up where standard error would only repeat them.
func (o Output) showsWarnings() bool {
	stdout, stderr := fileInfo(o.Stdout), fileInfo(o.Stderr)
	// A table is for people, so its pipe leads to the terminal, as through less or tee.
	piped := o.Format == "table" && stdout != nil && stdout.Mode()&fs.ModeNamedPipe != 0
	return os.SameFile(stdout, stderr) || piped && isTerminal(o.Stderr)
}

// fileInfo returns nil for a writer that is no file.
func fileInfo(w io.Writer) (info fs.FileInfo) {
	if f, ok := w.(*os.File); ok {
		info, _ = f.Stat()
	}
	return info
}
