package common_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bufmap/bufmap/hashfn"
	"github.com/bufmap/bufmap/internal/pghash"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

func code[K comparable](hash func(K) uint64) uintptr { return reflect.ValueOf(hash).Pointer() }

func TestUnwrapReplacesOnlyPG(t *testing.T) {
	assert.Equal(t, code(pghash.Tag), code(common.Unwrap(hashfn.PG[mapping.Tag])))
	assert.Equal(t, code(pghash.RelFileBackend), code(common.Unwrap(hashfn.PG[mapping.RelFileBackend])))
	assert.Equal(t, code(hashfn.XX[mapping.Tag]), code(common.Unwrap(hashfn.XX[mapping.Tag])))
	assert.Equal(t, code(hashfn.PG[int]), code(common.Unwrap(hashfn.PG[int])))
	assert.Nil(t, common.Unwrap[mapping.Tag](nil))
}
