package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/bufmap/bufmap/internal/errtext"
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/lab/report"
)

// An output is where and how a command's report goes.
type output struct {
	formats      []string
	format, html string
}

// untimedFormats are those that need no timing.
var untimedFormats = slices.DeleteFunc(slices.Clone(report.Formats), func(f string) bool { return f == "benchstat" })

func addOutputFlags(cmd *cobra.Command, formats []string) *output {
	o := &output{formats: formats}
	cmd.Flags().StringVarP(&o.format, "output", "o", formats[0], "output `format`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&o.html, "html", "", "also write a self-contained report to this `file`")
	complete(cmd, "output", named(formats...))
	return o
}

// check finds what is wrong with the output flags before any time is spent.
func (o *output) check(cmd *cobra.Command) error {
	if err := checkNoneEmpty(cmd); err != nil {
		return err
	}
	if !slices.Contains(o.formats, o.format) {
		return errtext.Unknown("output format", o.format, o.formats)
	}
	if o.html == "" {
		return nil
	}
	page, err := os.Stat(o.html)
	if err != nil {
		if folder, err := os.Stat(filepath.Dir(o.html)); err != nil || !folder.IsDir() {
			return fmt.Errorf("--html is %q, and there is no folder %q", o.html, filepath.Dir(o.html))
		}
		return nil
	}
	if page.IsDir() {
		return fmt.Errorf("--html is %q, a folder; it must name a file", o.html)
	}
	for _, arg := range cmd.Flags().Args() {
		if input, err := os.Stat(arg); err == nil && os.SameFile(input, page) {
			return fmt.Errorf("--html is %q, which would overwrite the trace", o.html)
		}
	}
	// In "replay --html wal.txt" the flag has taken the trace for its value.
	if page.Mode().IsRegular() && page.Size() > 0 && !isPage(o.html) {
		return fmt.Errorf("--html is %q, a file that holds something else; name a new file, or one that ends in .html", o.html)
	}
	return nil
}

// isPage reports whether a file is HTML, by its name or its first bytes.
func isPage(path string) bool {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".html" || ext == ".htm" {
		return true
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // only read from
	const doctype = "<!DOCTYPE html"
	start, err := io.ReadAll(io.LimitReader(f, int64(len(doctype))))
	return err == nil && strings.EqualFold(string(start), doctype)
}

// produce has fill make the report, and writes it. If fill is interrupted or
// fails, whatever it had measured is written all the same.
func (o *output) produce(cmd *cobra.Command, fill func(r *report.Report, progress func(done float64)) error) error {
	if err := o.check(cmd); err != nil {
		return err
	}
	r := &report.Report{Command: cmd.Name(), Machine: measure.ThisMachine()}
	progress, finish := progressBar(cmd.ErrOrStderr())
	err := fill(r, progress)
	finish()
	if r.Interrupted = errors.Is(err, context.Canceled); r.Interrupted {
		err = errors.New("interrupted")
	}
	if err == nil || len(r.Rows)+len(r.Findings) > 0 {
		err = errors.Join(err, r.Write(cmd.OutOrStdout(), o.format), o.writePage(r))
	}
	if err != nil {
		return failure{err}
	}
	return nil
}

func (o *output) writePage(r *report.Report) error {
	if o.html == "" {
		return nil
	}
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(o.html, page.Bytes(), 0o666)
}

// progressBar draws on w if that is a terminal, from the first progress on. It
// starts no goroutine, which would disturb the timing.
func progressBar(w io.Writer) (progress func(done float64), finish func()) {
	if f, ok := w.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return func(float64) {}, func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w),
		progressbar.OptionSetDescription("measuring"), progressbar.OptionClearOnFinish())
	progress = func(done float64) {
		_ = bar.Set(min(steps-1, int(done*steps)))
		if done == 0 {
			_ = bar.RenderBlank() // Set draws only a change.
		}
	}
	return progress, func() {
		if bar.IsStarted() {
			_, _ = io.WriteString(w, "\b\b  ") // A terminal echoes Ctrl-C after the bar.
		}
		_ = bar.Clear()
	}
}
