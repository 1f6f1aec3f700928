package trace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	dosEndOfFile  = "\x1a"
)

// An input is a trace being read, and the place reached in it. Text is taken a
// line at a time, as from a bufio.Scanner, except that the torn line before a
// read error is never served: the error is the better explanation.
type input struct {
	ctx     context.Context
	name    string
	r       *bufio.Reader
	advance func() // reports progress
	memory  memoryWatch
	binary  bool
	newline byte
	maxLine int64

	line   []byte // valid until the next scan
	number int64  // of the line or binary record; 0 before the first
	err    error  // what stopped scan, unless it was the end
	long   []byte // backs a line that outgrew the reader's buffer

	notes []note
}

// A note is a warning, and the lines that earned it.
type note struct {
	text         string
	example      string
	first, count int64
}

func newInput(ctx context.Context, name string, c content, maxLine int64) *input {
	r, isText := asText(c.Reader)
	in := &input{ctx: ctx, name: name, r: r, advance: c.advance, binary: !isText, newline: '\n', maxLine: maxLine}
	// Excel's "CSV (Macintosh)" ends lines with a carriage return alone.
	if start := bytes.TrimRight(head(r), "\r"); bytes.IndexByte(start, '\n') < 0 && bytes.IndexByte(start, '\r') >= 0 {
		in.newline = '\r'
	}
	return in
}

// poll reports progress, and returns an error once the caller has given up or
// memory runs short.
func (in *input) poll() error {
	in.advance()
	if err := in.memory.check(); err != nil {
		return err
	}
	return in.ctx.Err()
}

// lostEvents matches what bpftrace and BCC print among their output when they fall behind.
var lostEvents = regexp.MustCompile(`^(WARNING: )?(Lost|Possibly lost) \d+ (events?|samples?)\W*$`)

// scan advances to the next line that is neither blank nor word of lost events.
func (in *input) scan() bool {
	for in.scanAny() {
		switch {
		case isBlank(in.line):
		case strings.IndexByte("LPW", in.line[0]) >= 0 && lostEvents.Match(in.line):
			in.warn("the tracer lost events, so references are missing and the misses may be too few")
		default:
			return true
		}
	}
	return false
}

// scanAny advances to the next line.
func (in *input) scanAny() bool {
	if in.err == nil && in.number%pollEvery == 0 {
		in.err = in.poll()
	}
	if in.err != nil {
		return false
	}
	line, err := in.r.ReadSlice(in.newline)
	if errors.Is(err, bufio.ErrBufferFull) {
		line, err = in.finishLong(line)
	}
	if isEnd(err) {
		if len(line) == 0 {
			return false
		}
		line, err = bytes.TrimSuffix(line, []byte(dosEndOfFile)), nil
	}
	in.number++
	// Files joined end to end have a byte-order mark at each seam.
	in.line = bytes.TrimPrefix(bytes.TrimRight(line, "\r\n"), []byte(byteOrderMark))
	switch {
	case err != nil:
		in.err = err
	case int64(len(in.line)) > in.maxLine:
		in.err = in.tooLong()
	case bytes.IndexByte(in.line, 0) >= 0:
		// A crash can leave zeroes in place of any number of lines.
		in.err = errors.New("the line has a zero byte, so the file is damaged or is not text")
	}
	return in.err == nil
}

// finishLong reads on until the line ends or is surely past the limit.
func (in *input) finishLong(start []byte) ([]byte, error) {
	in.long = append(in.long[:0], start...)
	for int64(len(in.long)) <= in.maxLine+int64(len(byteOrderMark+"\r")) {
		more, err := in.r.ReadSlice(in.newline)
		in.long = append(in.long, more...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return in.long, err
		}
	}
	return in.long, in.tooLong()
}

func (in *input) tooLong() error {
	return fmt.Errorf("the line passes the limit of %d bytes; raise it with --%s", in.maxLine, flagMaxLine)
}

// each calls parse on the current line and on every later one that is not blank.
func (in *input) each(parse func(line []byte) error) error {
	for more := true; more; more = in.scan() {
		if err := parse(in.line); err != nil {
			return err
		}
	}
	return in.err
}

// ahead returns some of the whole lines after the current one, and stays put.
func (in *input) ahead() [][]byte {
	in.line = bytes.Clone(in.line) // Peek may move the buffer that it lies in.
	next := head(in.r)
	lines := bytes.Split(next, []byte{in.newline})
	if len(next) == headSize {
		return lines[:len(lines)-1]
	}
	return lines
}

func (in *input) position() string {
	switch {
	case in.number == 0:
		return in.name
	case in.binary:
		return fmt.Sprintf("%s: record %d", in.name, in.number)
	}
	return fmt.Sprintf("%s: line %d", in.name, in.number)
}

// warn notes something about the current line. Lines that earn the same text
// share one warning.
func (in *input) warn(text string) { in.warnAt(in.number, text, excerpt(in.line)) }

// warnAt is warn for any line, with the example to show for it.
func (in *input) warnAt(line int64, text, example string) {
	for i := range in.notes {
		if in.notes[i].text == text {
			in.notes[i].count++
			return
		}
	}
	in.notes = append(in.notes, note{text: text, example: example, first: line, count: 1})
}

func (in *input) warnings() []string {
	var warnings []string
	for _, n := range in.notes {
		where := fmt.Sprintf("line %d", n.first)
		if n.count > 1 {
			where += fmt.Sprintf(" and %d more", n.count-1)
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s: %s: %s", in.name, where, n.text, n.example))
	}
	return warnings
}

// isBlank is true of an empty line, and of a spreadsheet's empty row.
func isBlank(line []byte) bool {
	for _, c := range line {
		if !isFiller(rune(c)) {
			return false
		}
	}
	return true
}

// isFiller is true of what a spreadsheet or an editor puts round a value.
func isFiller(c rune) bool {
	return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"'
}

// excerpt quotes the start of some input, safely for a terminal.
func excerpt(text []byte) string { return quote(text, 60) }

func quote(text []byte, most int) string {
	if text = bytes.TrimSpace(text); len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}
