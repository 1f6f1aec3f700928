package console

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// progressBar draws on w if that is a terminal, from the first progress on. It
// starts no goroutine, which would disturb the timing.
func progressBar(w io.Writer) (progress func(done float64), finish func()) {
	if !isTerminal(w) {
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
