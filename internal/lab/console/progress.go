package console

import (
	"io"

	"github.com/schollz/progressbar/v3"
)

// progressBar draws on w if that is a terminal, from the first progress on. It
// starts no goroutine, which would disturb the timing.
func progressBar(w io.Writer) (progress func(done float64), finish func()) {
	if !isTerminal(w) {
		return func(float64) {}, func() {}
	}
	const (
		steps     = 1000
		besideBar = len("measuring 100% || [10m10s:1h10m10s]^C ")
	)
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(min(40, width(w)-besideBar)),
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
