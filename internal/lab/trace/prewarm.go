package trace

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// autoprewarm.blocks is a count, as "<<128>>", and then that many lines of
// database, tablespace, relation, fork and block.
var prewarmColumns = tagColumns{tagDatabase: 0, tagTablespace: 1, tagRelation: 2, tagFork: 3, tagBlock: 4}

func prewarmCount(line []byte) (digits []byte, ok bool) {
	digits, opens := bytes.CutPrefix(bytes.TrimFunc(line, isFiller), []byte("<<"))
	digits, closes := bytes.CutSuffix(digits, []byte(">>"))
	return digits, opens && closes && isInteger(digits)
}

func matchPrewarm(line []byte, _ Options) match {
	if _, ok := prewarmCount(line); ok {
		return match{header: true, parse: parsePrewarm}
	}
	return match{}
}

func parsePrewarm(in *input, out *tally) error {
	var promised, found uint64
	checkCount := func() error {
		if found != promised {
			return fmt.Errorf("the file promises %d blocks and has %d, so it is cut off or was edited", promised, found)
		}
		return nil
	}
	var fields [][]byte
	err := in.each(func(line []byte) (err error) {
		if digits, ok := prewarmCount(line); ok {
			if err = checkCount(); err == nil {
				found = 0
				promised, err = parseNumber("the count", digits, math.MaxUint32)
			}
			return err
		}
		if fields = slices.AppendSeq(fields[:0], bytes.FieldsFuncSeq(line, isFiller)); len(fields) != tagParts {
			return fmt.Errorf("a line of autoprewarm.blocks has %d fields, and %s has %d", tagParts, excerpt(line), len(fields))
		}
		tag, err := prewarmColumns.parse(fields, &plainTagNames)
		if err != nil {
			return err
		}
		found++
		return out.add(tag)
	})
	if err != nil {
		return err
	}
	return checkCount()
}
