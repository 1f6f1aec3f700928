package trace

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

// pg_waldump prints a record on a line, which ends with its block references:
//
//	rmgr: Heap  len (rec/tot): ..., desc: ..., blkref #0: rel 1663/5/16384 fork vm blk 7 FPW
//
// With --bkp-details each reference has an indented line of its own.
const (
	walRecord      = "rmgr: "
	walDescription = "desc:"
	walReference   = "blkref"
)

func matchWaldump(line []byte, _ Options) match {
	line = bytes.TrimSpace(line)
	if hasPrefix(line, walRecord) || hasPrefix(line, walReference) || isWaldumpRemark(line) {
		return match{parse: parseWaldump}
	}
	return match{}
}

// isWaldumpRemark is true of what pg_waldump says besides records: where it
// began, and the error with which it meets the end of the WAL.
func isWaldumpRemark(line []byte) bool {
	return hasPrefix(line, "pg_waldump: ") || hasPrefix(line, "pg_xlogdump: ") || hasPrefix(line, "first record is after ")
}

// waldumpRoutine matches the remarks that mean no loss: where the dump began,
// and the ways in which it meets space that was never written, or is being reused.
var waldumpRoutine = regexp.MustCompile(strings.Join([]string{
	`first record is after`,
	`: \D*24\D+0\D*$`, // "wanted 24, got 0", in any version and language
	`record with zero length`,
	`invalid magic number 0000 `,
	`unexpected pageaddr`,
}, "|"))

// checkRemark warns if pg_waldump gave up before the end of the WAL.
func checkRemark(in *input, line []byte) {
	const longest = 300
	switch {
	case waldumpRoutine.Match(line):
	case bytes.Contains(line, []byte("No such file")):
		in.warnAt(in.number, "pg_waldump ran out of segments, so any later WAL is missing", quote(line, longest))
	default:
		in.warnAt(in.number, "pg_waldump stopped on damage or another error, so the WAL after it is missing", quote(line, longest))
	}
}

func parseWaldump(in *input, out *tally) error {
	interrupted := false // the line before was a remark, and records came before that
	inName := false      // the last record ended in a user's text, which may have line breaks
	return in.each(func(line []byte) error {
		line = bytes.TrimSpace(line)
		_, description, whole := bytes.Cut(line, []byte(walDescription))
		switch {
		case hasPrefix(line, walRecord) && whole:
			if interrupted {
				interrupted = false
				in.warn("a second dump starts, so there may be a gap or an overlap")
			}
			if inName = quotesUser(line[len(walRecord):], description); inName {
				return nil
			}
			return addBlockRefs(description, out)
		case isWaldumpRemark(line):
			interrupted, inName = out.references > 0, false
			checkRemark(in, line)
			return nil
		case inName:
			return nil
		case hasPrefix(line, walRecord):
			return fmt.Errorf("the record is cut off before its description: %s", excerpt(line))
		case hasPrefix(line, walReference):
			return addBlockRefs(line, out)
		case isRowCount(line), isRule(line), skipsAside(in): // psql's block_ref column reads as pg_waldump's lines do.
			return nil
		}
		return fmt.Errorf("%s is not a pg_waldump line, which starts with %q or %q", excerpt(line), walRecord, walReference)
	})
}

// quotesUser is true of the kinds of record that print a name chosen by a
// user, which could be anything. None of them refers to a block.
func quotesUser(manager, description []byte) bool {
	return hasPrefix(manager, "LogicalMessage") || hasPrefix(description, " RESTORE_POINT") ||
		hasPrefix(manager, "Transaction") && bytes.Contains(description, []byte(" gid ")) ||
		hasPrefix(manager, "Tablespace") && hasPrefix(description, " CREATE")
}

func addBlockRefs(text []byte, out *tally) error {
	for {
		at := bytes.Index(text, []byte(walReference))
		if at < 0 {
			return nil
		}
		tag, rest, err := parseBlockRef(text[at:])
		if err == nil {
			err = out.add(tag)
		}
		if err != nil {
			return err
		}
		text = rest
	}
}

// parseBlockRef reads the reference that text starts with.
func parseBlockRef(text []byte) (tag mapping.Tag, rest []byte, err error) {
	c := blockRefCursor{whole: text, rest: text}
	c.number(walReference+" #", "reference number")
	tag.Tablespace = c.number(": rel ", "tablespace")
	tag.Database = c.number("/", "database")
	tag.Relation = c.number("/", "relation")
	if c.err == nil && c.skip(" fork ") {
		name, _, _ := bytes.Cut(c.rest, []byte(" "))
		tag.Fork, c.err = parseFork(name)
		c.rest = c.rest[len(name):]
	}
	tag.Block = c.number(" blk ", "block")
	if len(c.rest) > 0 && !c.skip(",") && !c.skip(" FPW") && !c.skip(" (FPW") && !hasPrefix(c.rest, " "+walReference) {
		c.fail()
	}
	return tag, c.rest, c.err
}

// A blockRefCursor walks through one reference and keeps the first error.
type blockRefCursor struct {
	whole, rest []byte
	err         error
}

func (c *blockRefCursor) skip(text string) bool {
	found := hasPrefix(c.rest, text)
	if found {
		c.rest = c.rest[len(text):]
	}
	return found
}

// number reads a label and the number after it.
func (c *blockRefCursor) number(label, what string) (n uint32) {
	if c.err != nil || !c.skip(label) {
		c.fail()
		return 0
	}
	end := digitsAt(c.rest)
	if end == 0 {
		c.fail()
		return 0
	}
	n, c.err = parseUint32(what, c.rest[:end])
	c.rest = c.rest[end:]
	return n
}

func (c *blockRefCursor) fail() {
	if c.err == nil {
		c.err = fmt.Errorf("the block reference %s is not of the form \"blkref #0: rel 1663/5/16384 blk 7\"", excerpt(c.whole))
	}
}
