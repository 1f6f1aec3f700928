// Package text makes strings and numbers fit for people to read.
package text

import (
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

// Wrap makes s printable and breaks it into one or more lines of at most limit
// columns, between words where it can.
func Wrap(s string, limit int) []string {
	return WrapBy(s, func(line string) bool { return Width(line) <= limit })
}

// WrapBy is [Wrap] for any test of whether a line fits.
func WrapBy(s string, fits func(line string) bool) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(Printable(s)) {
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
