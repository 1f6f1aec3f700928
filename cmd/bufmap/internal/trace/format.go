package trace

import (
	"errors"
	"fmt"
)

// A Format is a kind of trace.
type Format struct{ Name, About string }

type parser func(in *input, out *tally) error

type claim struct{ parse parser }

// Formats lists the formats that can be read.
func Formats() []Format {
	return []Format{{"pg_waldump", "pg_waldump's text, with or without --bkp-details"}}
}

func formatNames() []string { return []string{"pg_waldump"} }

func candidates(o Options) ([]Format, error) {
	if o.Format != "" && o.Format != "pg_waldump" {
		return nil, fmt.Errorf("unknown format %q", o.Format)
	}
	return Formats(), nil
}

func recognize(in *input, o Options) (string, parser, error) {
	if in.scan() && claimWaldump(in.line, o).parse != nil {
		return "pg_waldump", parseWaldump, nil
	}
	return "", nil, errors.Join(in.err, errors.New("not pg_waldump text"))
}
