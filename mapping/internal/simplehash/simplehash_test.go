package simplehash

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The far end of the run holds the key, where no insert would put it. Only a
// search that walks the whole run can find it.
func TestAMissStopsSoonInALongRun(t *testing.T) {
	const run, absent = 1000, 1 << 20
	table, err := New[uint32]("test", run, 0, false)
	require.NoError(t, err)
	for i := range uint32(run) {
		table.Insert(i, i, 0)
	}
	table.Buckets[run] = Bucket[uint32]{Hash: absent, Tenant: 1, Key: absent}
	stop, tenant := table.Find(absent, absent, 0)
	assert.Zero(t, tenant)
	assert.EqualValues(t, shortRun+1, stop)
	_, found := table.Delete(absent, absent)
	assert.False(t, found)
}
