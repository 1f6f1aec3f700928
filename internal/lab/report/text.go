package report

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// printable spells out whatever a terminal would obey or hide: control
// characters, changes of direction and bytes that are not UTF-8.
func printable(s string) string {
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

func capitalised(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:size]) + s[size:]
}

// width is the number of a terminal's columns that s takes.
func width(s string) int { return uniseg.StringWidth(s) }

// wrap makes s printable and breaks it into one or more lines of at most limit
// columns, between words where it can.
func wrap(s string, limit int) []string {
	return wrapBy(s, func(line string) bool { return width(line) <= limit })
}

// wrapBy is [wrap] for any test of whether a line fits.
func wrapBy(s string, fits func(line string) bool) []string {
	var lines []string
	line := ""
	for word := range strings.FieldsSeq(printable(s)) {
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
