// Package console is the command's side of a run: it shows the progress, and
// delivers the report to standard output and to a page.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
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
	// The page is first, since a reader that has stopped can hold up the streams.
	if o.Page != "" {
		err = errors.Join(err, writePage(o.Page, r))
	}
	// A table on the terminal has the warnings already.
	if o.Format != "table" || !isTerminal(o.Stdout) {
		for _, warning := range r.Warnings {
			_, _ = fmt.Fprintln(o.Stderr, "bufmap: warning:", warning)
		}
	}
	// A reader that leaves early, as head does, has all that it wants.
	if writeErr := r.Write(o.Stdout, o.Format); !errors.Is(writeErr, syscall.EPIPE) {
		err = errors.Join(err, writeErr)
	}
	return err
}
