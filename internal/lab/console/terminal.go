package console

import (
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/bufmap/bufmap/internal/lab/report"
	"github.com/bufmap/bufmap/internal/lab/report/text"
)

func isTerminal(w io.Writer) bool { return width(w) != text.Unlimited }

// width returns a terminal's columns. A pipe or a file has no limit, so that grep
// finds a whole sentence or row on one line.
func width(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return text.Unlimited
	}
	if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
		return max(columns, report.MinWidth)
	}
	return 80 // A serial line, for one, does not know.
}

// Complain prints an error or a warning, with control characters other than line
// breaks spelled out.
func Complain(w io.Writer, message string) { printLines(w, message, text.Wrap) }

// Help prints a command's help.
func Help(w io.Writer, help string) { printLines(w, help, wrapHelp) }

func printLines(w io.Writer, s string, wrap func(line string, width int) []string) {
	var lines []string
	for line := range strings.Lines(strings.ReplaceAll(s, "\t", "    ")) {
		lines = append(lines, wrap(strings.TrimSuffix(line, "\n"), width(w))...)
	}
	_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n")
}

// described matches a line of two columns, such as a flag and what it does.
var described = regexp.MustCompile(`^( +\S.*?  +)(\S.*)$`)

// wrapHelp keeps a description in its column. Any other indented line is an example,
// which goes on after a backslash, so that it can still be pasted into a shell.
func wrapHelp(line string, width int) []string {
	if text.Width(line) <= width || !strings.HasPrefix(line, " ") {
		return text.Wrap(line, width)
	}
	const indent, narrowestColumn = "      ", 20
	if columns := described.FindStringSubmatch(line); columns != nil {
		if text.Width(columns[1])+narrowestColumn <= width {
			return text.Hang(columns[1], columns[2], width)
		}
		return append(wrapHelp(strings.TrimRight(columns[1], " "), width), text.Hang(indent+"  ", columns[2], width)...)
	}
	lines := text.Wrap(line, width-len(indent+` \`))
	return strings.Split("  "+strings.Join(lines, " \\\n"+indent), "\n")
}
