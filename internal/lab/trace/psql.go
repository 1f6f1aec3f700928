package trace

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// This file knows what psql, and people, put round the rows of a table.

// The warnings for what is skipped among the rows.
const (
	skippedComment = "skipped a comment"
	skippedOutside = "skipped outside the table"
)

// isBorder is true of the upright strokes of psql's line styles.
func isBorder(c rune) bool { return c == '|' || c == '│' || c == '║' }

// isRule is true of the lines that psql draws round a header.
func isRule(line []byte) bool {
	isStroke := func(c rune) bool { return strings.ContainsRune("-+|=: ", c) || '─' <= c && c <= '╿' }
	return len(line) > 2 && len(bytes.TrimLeftFunc(line, isStroke)) == 0 && bytes.ContainsAny(line, "-=─═")
}

// rowCount matches psql's footer in the languages that it is translated into.
var rowCount = regexp.MustCompile(`^\(\d+ ?[^\d()]+\)[\s",;|]*$`)

func isRowCount(line []byte) bool {
	line = bytes.TrimLeftFunc(line, isFiller)
	return hasPrefix(line, "(") && rowCount.Match(line)
}

// total matches the label that a spreadsheet or a person gives to a row of sums.
var total = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt):?$`)

// isTotal is true of a row whose first field of text is such a label.
func isTotal(fields [][]byte) bool {
	i := slices.IndexFunc(fields, func(field []byte) bool { return len(field) > 0 && digitsAt(field) == 0 })
	// Most rows are spared the search.
	return i >= 0 && strings.IndexByte("TtSsGg", fields[i][0]) >= 0 && total.Match(fields[i])
}

// isLastRow reports whether no row of this result follows the current one.
func isLastRow(in *input) bool {
	lines := in.ahead()
	i := slices.IndexFunc(lines, func(line []byte) bool {
		line = bytes.TrimSpace(line)
		return !isBlank(line) && !isRule(line) && !aside.Match(line)
	})
	return i < 0 || isRowCount(lines[i])
}

// isComment is true of a line that cannot well be anything else.
func isComment(line []byte) bool { return hasPrefix(line, "# ") }

// aside matches what may stand between results. An ERROR is not among these,
// since rows may be missing after it.
var aside = regexp.MustCompile(`^(` + strings.Join([]string{
	`\pL+\s?[:：] ?[\d.,]+ ?\pL+( \(.*\))?`, // \timing, in any language
	`.* \(every [\d.]+s\)`,                 // \watch
	`SET|RESET|BEGIN|COMMIT|ROLLBACK|CHECKPOINT|CREATE [A-Z ]+|(COPY|SELECT) \d+`,
	`(psql:\S* )?(NOTICE|INFO|WARNING|DETAIL|HINT): .*`,
	`[A-Z][a-z]+( [a-z]+)* is \S+\.`, // \pset
	`#|(#[a-z ]|//|-- ).*`,           // comments, but not a spreadsheet's #N/A
	"```\\w*",                        // Markdown
}, "|") + `)$`)

// skipsAside reports whether the current line, which is no row, is harmless.
// If so it warns that the line was skipped.
func skipsAside(in *input) bool {
	if !aside.Match(bytes.TrimFunc(in.line, isFiller)) {
		return false
	}
	in.warn(skippedOutside)
	return true
}

// nulls are the usual spellings of a missing value.
var nulls = []string{"", `\N`, "null", "(null)", "[null]", "<null>", "∅", "Ø", "¤", "␀", "NA", "N/A", "NaN", "None", "nil", "-"}

func isNull(field []byte) bool {
	return digitsAt(field) == 0 && slices.ContainsFunc(nulls, func(null string) bool { return bytes.EqualFold(field, []byte(null)) })
}
