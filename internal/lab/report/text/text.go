// Package text makes strings and numbers fit for people to read.
package text

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Printable spells out whatever a terminal would obey or hide: control
// characters, changes of direction and bytes that are not UTF-8.
func Printable(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		c, size := utf8.DecodeRuneInString(s)
		if unicode.IsGraphic(c) && (c != utf8.RuneError || size > 1) {
			b.WriteRune(c)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Width is the number of a terminal's columns that s takes.
func Width(s string) int { return uniseg.StringWidth(s) }

// PadRight adds spaces after s, up to a width.
func PadRight(s string, width int) string { return s + strings.Repeat(" ", max(0, width-Width(s))) }

// Unlimited is a width at which nothing wraps.
const Unlimited = math.MaxInt

// Wrap makes s printable and breaks it into one or more lines of at most so many
// columns, between words where it can.
func Wrap(s string, width int) []string {
	return WrapBy(s, func(line string) bool { return Width(line) <= width })
}

// Hang wraps s to the right of a label.
func Hang(label, s string, width int) []string {
	lines := Wrap(s, width-Width(label))
	for i := range lines {
		lines[i], label = label+lines[i], PadRight("", Width(label))
	}
	return lines
}

// WrapBy is [Wrap] for any test of whether a line fits.
func WrapBy(s string, fits func(line string) bool) []string {
	if s = Printable(s); fits(s) {
		return []string{s}
	}
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(s) {
		if line != "" {
			if fits(line + " " + word) {
				line += " " + word
				continue
			}
			lines, line = append(lines, line), ""
		}
		for letters := uniseg.NewGraphemes(word); letters.Next(); line += letters.Str() {
			if line != "" && !fits(line+letters.Str()) {
				lines, line = append(lines, line), ""
			}
		}
	}
	return append(lines, line)
}
