package trace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// strace prints a call on one line, or on two if another process gets between:
//
//	9334  12:00:01.5 pread64(36</data/base/5/16396>, ""..., 8192, 16384) = 8192 <0.00001>
//	[pid 9335] pread64(36</data/base/5/16396>,  <unfinished ...>
//	[pid 9335] <... pread64 resumed>""..., 8192, 0) = 8192
//
// The data between the quotes can look like anything, so the descriptor is read
// from the left, and the offset and the result from the right. With -N each argument
// has its name before it, as in offset=0, and with --color there are escapes all over.
const (
	straceUnfinished = "<unfinished ...>"
	straceDetached   = "<detached ...>"
	straceResumes    = "<... "
	straceResumed    = " resumed>"
	straceRemark     = "strace: "
)

// A straceLine is a call, or one half of it.
type straceLine struct {
	pid     uint64 // 0 if not shown
	call    []byte // its name; nil if the line is no call
	resumed bool
	rest    []byte // what follows the name and its bracket; if it is no call, the leader
}

// cutLeader takes off the process, the times and the other numbers that strace's
// options put before a call.
func cutLeader(line []byte) (pid uint64, rest []byte) {
	rest = bytes.TrimLeft(line, " ")
	number := bytes.TrimLeft(bytes.TrimPrefix(rest, []byte("[pid")), " ")
	// A time in whole seconds is larger than any pid.
	const mostPidDigits = 7
	if n := digitsAt(number); n > 0 && n <= mostPidDigits && n < len(number) && strings.IndexByte(" \t]<", number[n]) >= 0 {
		pid, _ = strconv.ParseUint(string(number[:n]), 10, 64) // They are digits, and few.
		if rest = number[n:]; rest[0] == '<' {                 // the command's name
			_, rest, _ = bytes.Cut(rest, []byte(">"))
		}
	}
	for {
		rest = bytes.TrimLeft(rest, " \t]")
		switch {
		case digitsAt(rest) > 0:
			rest = bytes.TrimLeft(rest, "0123456789:.")
		case hasPrefix(rest, "(+"):
			_, rest, _ = bytes.Cut(rest, []byte(")"))
		case hasPrefix(rest, "["):
			_, rest, _ = bytes.Cut(rest, []byte("]"))
		default:
			return pid, rest
		}
	}
}

// withoutColour drops a terminal's escapes. strace spells out any that are in the data.
func withoutColour(line []byte) []byte {
	const escape = "\x1b["
	plain, rest, coloured := bytes.Cut(line, []byte(escape))
	for plain = slices.Clip(plain); coloured; {
		var text []byte
		text, rest, coloured = bytes.Cut(rest, []byte(escape))
		plain = append(plain, bytes.TrimPrefix(bytes.TrimLeft(text, "0123456789;"), []byte("m"))...)
	}
	return plain
}

// withoutName drops the name that -N puts before an argument that is a number.
func withoutName(argument []byte) []byte {
	return bytes.TrimSpace(argument[bytes.IndexByte(argument, '=')+1:])
}

func parseStraceLine(line []byte) (l straceLine) {
	l.pid, l.rest = cutLeader(bytes.TrimRight(withoutColour(line), " \t"))
	text, resumed := bytes.CutPrefix(l.rest, []byte(straceResumes))
	n := 0
	for n < len(text) && ('a' <= text[n] && text[n] <= 'z' || '0' <= text[n] && text[n] <= '9' || text[n] == '_') {
		n++
	}
	opening := "("
	if resumed {
		opening = straceResumed
	}
	if n > 0 && hasPrefix(text[n:], opening) {
		l.call, l.resumed, l.rest = text[:n], resumed, text[n+len(opening):]
	}
	return l
}

// isAside is true of the lines that strace prints besides calls: signals, exits,
// its own remarks, and dumps of stacks and of data.
func (l straceLine) isAside() bool {
	for _, start := range []string{"--- ", "+++ ", straceRemark, "> ", "| ", "* "} {
		if hasPrefix(l.rest, start) {
			return true
		}
	}
	return len(l.rest) == 0
}

// cutResult parts a whole call's arguments from what it returned, which is a
// number, or "?" if it never did.
func cutResult(text []byte) (arguments, result []byte, ok bool) {
	at := bytes.LastIndex(text, []byte(" = "))
	if at < 0 {
		return nil, nil, false
	}
	arguments, ok = bytes.CutSuffix(bytes.TrimRight(text[:at], " "), []byte(")"))
	result = text[at+len(" = "):]
	return arguments, before(before(result, ' '), '<'), ok
}

// before returns text up to the first c, or all of it.
func before(text []byte, c byte) []byte {
	if i := bytes.IndexByte(text, c); i >= 0 {
		return text[:i]
	}
	return text
}

// A transfer is a call that read or wrote something at a known place.
type transfer struct {
	descriptor   []byte
	path         []byte // as strace escapes it; nil without -y
	offset, size uint64
	buffers      uint64 // of a preadv or a pwritev; else 0
	nonzero      bool   // a write whose data, as far as strace shows it, is not all zeroes
}

// These calls are skipped with a warning.
var (
	errNoOffset = errors.New("a read that gives no offset")
	errNoResult = errors.New("a read that is cut off before its result, as when strace is killed or lacks -o")
)

// parseTransfer reads a whole call of pread64, preadv or preadv2, of the writes that
// match them, or of fallocate. The size is 0 if it failed or met the end of the file.
func parseTransfer(call, text []byte) (p transfer, err error) {
	arguments, result, ok := cutResult(text)
	if !ok {
		return p, errNoResult
	}
	if hasPrefix(result, "-") || hasPrefix(result, "?") {
		return p, nil
	}
	switch string(call) {
	case "preadv2", "pwritev2":
		arguments, _ = cutLastArgument(arguments)
	case "fallocate":
		arguments, result = cutLastArgument(arguments)
	}
	if p.size, err = parseNumber("the result", result, math.MaxInt64); err != nil {
		return p, err
	}
	arguments, offset := cutLastArgument(arguments)
	arguments, count := cutLastArgument(arguments)
	if string(offset) == "-1" {
		return p, errNoOffset
	}
	if p.offset, err = parseNumber("offset", offset, math.MaxInt64); err != nil {
		return p, err
	}
	if hasPrefix(call, "preadv") || hasPrefix(call, "pwritev") {
		if p.buffers, err = parseNumber("the count of buffers", count, math.MaxInt64); err != nil {
			return p, err
		}
	}
	arguments = bytes.TrimPrefix(arguments, []byte("fd="))
	p.descriptor = arguments[:digitsAt(arguments)]
	rest := arguments[len(p.descriptor):]
	if len(p.descriptor) == 0 || len(rest) == 0 && string(call) != "fallocate" {
		return p, fmt.Errorf("the call of %s does not start with a descriptor and a buffer", call)
	}
	if hasPrefix(rest, "<") {
		p.path = before(before(rest[1:], '>'), '<') // In a path strace escapes both brackets.
	}
	if hasPrefix(call, "pwrite") {
		_, data, _ := bytes.Cut(rest[len(p.path):], []byte(`"`))
		p.nonzero = strings.Trim(unescape(string(before(data, '"'))), "\x00") != ""
	}
	return p, nil
}

func cutLastArgument(arguments []byte) (others, last []byte) {
	at := bytes.LastIndexByte(arguments, ',')
	return arguments[:max(0, at)], withoutName(arguments[at+1:])
}

// parseOpen returns the path and the new descriptor of an open that succeeded.
func parseOpen(text []byte) (path, descriptor []byte, ok bool) {
	arguments, descriptor, ok := cutResult(text)
	first, last := bytes.IndexByte(arguments, '"'), bytes.LastIndexByte(arguments, '"')
	if !ok || digitsAt(descriptor) == 0 || first == last {
		return nil, nil, false
	}
	return arguments[first+1 : last], descriptor, true
}

// unescape undoes strace's C escapes.
func unescape(text string) string {
	var plain []byte
	for text != "" {
		c, width := uint64(text[0]), 1
		if c == '\\' && len(text) > 1 {
			digits := text[1:min(len(text), 4)]
			digits = digits[:len(digits)-len(strings.TrimLeft(digits, "01234567"))]
			if n, err := strconv.ParseUint(digits, 8, 8); err == nil { // Go would insist on three digits.
				c, width = n, 1+len(digits)
			} else if r, _, tail, err := strconv.UnquoteChar(text, '"'); err == nil {
				c, width = uint64(r), len(text)-len(tail)
			}
		}
		plain, text = append(plain, byte(c)), text[width:]
	}
	return string(plain)
}
