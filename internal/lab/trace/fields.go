package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

// separators has those least likely to occur inside a field first.
var separators = []rune{'\t', '│', '|', ';', ',', blanks}

// A dialect is the way in which a table's lines are cut.
type dialect struct {
	separator rune
	framed    bool // a line also starts with the separator, as under \pset border 2
}

// A splitter cuts a table's lines into fields, without the space round them.
type splitter struct {
	dialect
	cut    []byte // the separator
	fields [][]byte
	text   []byte // backs the fields of a quoted row
	feed   rowFeed
	quoted *csv.Reader
}

// splits yields each dialect that cuts a line into fields, with the fields. A
// line without a comma comes last as a table of one column.
func splits(line []byte) iter.Seq2[dialect, [][]byte] {
	return func(yield func(dialect, [][]byte) bool) {
		for _, separator := range separators {
			d := dialect{separator: separator}
			fields, err := newSplitter(d, nil).split(line)
			if err != nil || len(fields) < 2 {
				continue
			}
			if !yield(d, fields) {
				return
			}
			if isBorder(separator) && len(fields[0]) == 0 && !yield(dialect{separator, true}, fields[1:]) {
				return
			}
		}
		d := dialect{separator: ','}
		if fields, err := newSplitter(d, nil).split(line); err == nil && len(fields) == 1 {
			yield(d, fields)
		}
	}
}

// newSplitter takes from in, which may be nil, the later lines of a row that
// has a line break inside quotes.
func newSplitter(d dialect, in *input) *splitter {
	return &splitter{dialect: d, cut: []byte(string(d.separator)), feed: rowFeed{in: in}}
}

// split returns fields that are valid until the next call.
func (s *splitter) split(line []byte) ([][]byte, error) {
	s.fields = s.fields[:0]
	if s.separator == '│' { // psql can mix single and double strokes.
		line = bytes.ReplaceAll(line, []byte("║"), s.cut)
	}
	if s.framed {
		line = bytes.TrimPrefix(bytes.TrimSpace(line), s.cut)
	}
	if s.separator == blanks {
		s.fields = slices.AppendSeq(s.fields, bytes.FieldsSeq(line))
		return s.fields, nil
	}
	for field := range bytes.SplitSeq(line, s.cut) {
		field = bytes.TrimSpace(field)
		// psql quotes nothing, so a quote matters only where it opens a field.
		if hasPrefix(field, `"`) {
			return s.splitQuoted(line)
		}
		s.fields = append(s.fields, field)
	}
	return s.fields, nil
}

func (s *splitter) splitQuoted(line []byte) ([][]byte, error) {
	if s.quoted == nil {
		s.quoted = csv.NewReader(&s.feed)
		s.quoted.Comma = s.separator
		s.quoted.FieldsPerRecord = -1
		s.quoted.TrimLeadingSpace = s.separator != '\t'
		s.quoted.ReuseRecord = true
	}
	s.feed.begin(bytes.TrimRight(line, " "))
	record, err := s.quoted.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		err = bad.Err
	}
	if err != nil {
		return nil, s.feed.blame(err)
	}
	s.fields, s.text = s.fields[:0], s.text[:0]
	for _, field := range record {
		start := len(s.text)
		s.text = append(s.text, field...)
		s.fields = append(s.fields, bytes.TrimSpace(s.text[start:]))
	}
	return s.fields, nil
}

// A rowFeed gives a csv.Reader one line at a time, so that it never reads past
// its row, and holds the whole row to the limit on a line.
type rowFeed struct {
	in      *input
	pending bytes.Buffer
	size    int64 // of the row so far
	extra   int64 // lines taken after the row's first
}

func (f *rowFeed) begin(line []byte) {
	f.size, f.extra = 0, 0
	f.offer(line)
}

func (f *rowFeed) offer(line []byte) {
	f.pending.Reset()
	f.pending.Write(line)
	f.pending.WriteByte('\n')
	f.size += int64(f.pending.Len())
}

func (f *rowFeed) Read(p []byte) (int, error) {
	if f.pending.Len() == 0 {
		if f.in == nil || !f.in.scanAny() {
			return 0, io.EOF
		}
		f.extra++
		if f.size+int64(len(f.in.line)) > f.in.maxLine {
			return 0, fmt.Errorf("a quote is still open where %w", f.in.tooLong())
		}
		f.offer(f.in.line)
	}
	return f.pending.Read(p)
}

// blame returns the cause of a row's failure. A fault in the row is placed at
// its first line, where an unclosed quote is to be found.
func (f *rowFeed) blame(err error) error {
	if f.in != nil {
		if f.in.err != nil {
			return f.in.err
		}
		f.in.number -= f.extra
	}
	return err
}
