package trace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// mostTitleLines is how far down a text its first header or row may be.
const mostTitleLines = 200

// recognize settles the format, and leaves a text at the line that settled it.
func recognize(in *input, o Options, filter *filter) (name string, parse parser, err error) {
	allowed, err := candidates(o)
	if err != nil {
		return "", nil, err
	}
	if in.binary || allowed[0].Name == formatOracle {
		return formatOracle, parseOracle, checkBinary(in, allowed)
	}

	var top, suspect, above passedLine
	for titles := 0; titles < mostTitleLines && in.scan(); {
		if isUnwantedRow(in.line, o, filter.where) {
			filter.usedWhere = true
			continue
		}
		titles++
		if f, m := firstMatch(allowed, in.line, o); m.parse != nil {
			switch {
			case !m.header && suspect.number > 0:
				in.number = suspect.number
				err = fmt.Errorf("%s is neither a title nor a line of the %s trace below it", excerpt(suspect.text), f.Name)
			case f.Name == formatARC && o.Format == "":
				err = checkSurelyARC(in, above.text)
			}
			return f.Name, m.parse, err
		}
		if err := checkReadable(in.line); err != nil {
			return "", nil, err
		}
		above = passedLine{bytes.Clone(in.line), in.number}
		if top.number == 0 {
			top = above
		}
		if isFromGDB(in.line) {
			continue
		}
		if suspect.number == 0 && resemblesData(in.line) {
			suspect = above
		}
		if !isRule(in.line) {
			in.warn("skipped above the data")
		}
	}
	switch {
	case in.err != nil:
		return "", nil, in.err
	case top.number == 0:
		in.number = 0
		return "", nil, cmp.Or(filter.blame(in), errors.New("the trace is empty; it needs at least one page reference"))
	}
	in.number = top.number
	return "", nil, unrecognized(top.text, allowed, o)
}

// A passedLine is one that no format matched.
type passedLine struct {
	text   []byte
	number int64
}

// query matches SQL that psql has echoed, whose list of columns is no header.
var query = regexp.MustCompile(`(?i)\bselect\s.*\sfrom\s`)

func firstMatch(allowed []format, line []byte, o Options) (format, match) {
	for _, f := range allowed {
		if f.match == nil {
			continue
		}
		if m := f.match(line, o); m.parse != nil && (!m.header || !query.Match(line)) {
			return f, m
		}
	}
	return format{}, match{}
}

// resemblesData is true of a line that is more likely a damaged reference than
// a title, and so must not be skipped.
func resemblesData(line []byte) bool {
	line = bytes.TrimPrefix(bytes.TrimLeftFunc(line, isFiller), []byte("-"))
	return digitsAt(line) > 0 || bytes.Contains(line, []byte(walReference+" #"))
}

// checkReadable knows the output of the right program with the wrong switch.
func checkReadable(line []byte) error {
	switch {
	case bytes.Contains(line, []byte("[ RECORD 1 ]")):
		return errors.New(`this is psql's expanded display; run the query again after \x off, or with psql --csv`)
	case hasPrefix(line, "% time") && bytes.Contains(line, []byte("syscall")):
		return errors.New("these are strace's statistics, which name no pages; run it again without -c")
	case hasPrefix(line, "Type ") && bytes.Contains(line, []byte("FPI size")):
		return errors.New("these are pg_waldump's statistics, which name no pages; run it again without --stats")
	}
	return nil
}

// unrecognized explains a text in which no line was matched, given its first.
func unrecognized(line []byte, allowed []format, o Options) error {
	if err := checkNumbers(line, o); err != nil {
		return err
	}
	if len(allowed) == 1 {
		return fmt.Errorf("format %s starts with %s, and no such line is at or near %s", allowed[0].Name, allowed[0].starts, excerpt(line))
	}
	return fmt.Errorf("%s starts no known format; for a table, say which fields name a page, as in --columns relation=file,block=3; --format takes %s",
		excerpt(line), strings.Join(formatNames(), ", "))
}
