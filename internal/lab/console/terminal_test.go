package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHelpWrapsByTheKindOfLine(t *testing.T) {
	for line, want := range map[string][]string{
		"  bufmap list   fits as it is": {"  bufmap list   fits as it is"},
		"A sentence of prose wraps between words, at the left.": {
			"A sentence of prose wraps between words,",
			"at the left.",
		},
		"  -o, --out x   a description stays in its own column": {
			"  -o, --out x   a description stays in",
			"                its own column",
		},
		"      --a-very-long-flag value   leaves no room beside it": {
			"      --a-very-long-flag value",
			"        leaves no room beside it",
		},
		"  bufmap sweep --strategy banked --bank-size 8,16": {
			`  bufmap sweep --strategy banked \`,
			"      --bank-size 8,16",
		},
	} {
		assert.Equal(t, want, wrapHelp(line, 40))
	}
}

func TestAComplaintKeepsItsLinesAndNoEscapes(t *testing.T) {
	var stderr strings.Builder
	Complain(&stderr, "no file a  b\x1b[2J\n\nDid you mean this?\n\treplay\n")
	assert.Equal(t, "no file a  b\\x1b[2J\n\nDid you mean this?\n    replay\n", stderr.String())
}
