package errtext

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

var names = []string{"robinhood", "banked", "bank-size", "swiss"}

func TestNearest(t *testing.T) {
	for got, want := range map[string]string{
		"robinhod": "robinhood", "robin": "robinhood", "bnaked": "banked", "bank_size": "bank-size",
		"swis": "swiss", "cuckoo": "", "x": "", "": "",
	} {
		assert.Equal(t, want, nearest(got, names), got)
	}
}

func TestFind(t *testing.T) {
	itself := func(s string) string { return s }
	got, err := Find("strategy", "swiss", names, itself)
	assert.NoError(t, err)
	assert.Equal(t, "swiss", got)

	_, err = Find("strategy", "SWISS", names, itself)
	assert.EqualError(t, err,
		`unknown strategy "SWISS": did you mean "swiss"? Choose from robinhood, banked, bank-size, swiss`)
	_, err = Find("strategy", "cuckoo", names, itself)
	assert.EqualError(t, err, `unknown strategy "cuckoo": choose from robinhood, banked, bank-size, swiss`)
}

func TestRanges(t *testing.T) {
	assert.NoError(t, InRange("Locks", 8, 1, 8))
	assert.EqualError(t, InRange("Locks", 0, 1, 8), "Locks is 0; it must be from 1 to 8")
	assert.NoError(t, InRangeOrZero("Fill", 0, 0.1, 0.98))
	assert.EqualError(t, InRangeOrZero("Fill", math.NaN(), 0.1, 0.98), "Fill is NaN; it must be from 0.1 to 0.98, or 0 for the default")
}
