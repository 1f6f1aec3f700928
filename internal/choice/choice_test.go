package choice

import (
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
