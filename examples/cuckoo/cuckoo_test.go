package main

import (
	"encoding/json"
	"fmt"
	stdfnv "hash/fnv"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/conformance"
	"github.com/bufmap/bufmap/lab"
	"github.com/bufmap/bufmap/mapping"
)

func conform[K comparable](t *testing.T, ways float64) {
	t.Run(fmt.Sprintf("%T, %v ways", *new(K), ways), func(t *testing.T) {
		conformance.Run(t, conformance.Config[K]{New: func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error) {
			return newTable(lab.Setup[K]{Capacity: capacity, Hash: hash, Params: map[string]float64{"ways": ways}})
		}})
	})
}

func TestConformance(t *testing.T) {
	conform[mapping.Tag](t, 4)
	conform[mapping.RelFileBackend](t, 3)
	conform[uint64](t, 1)
}

func TestTheHashIsFNV1a(t *testing.T) {
	want := stdfnv.New64a()
	_, _ = want.Write([]byte{1, 2, 3, 4, 5, 6, 7, 8})
	assert.Equal(t, want.Sum64(), fnvUint64(0x0807060504030201))
}

// The test's binary runs itself as the command.
func TestASweepShowsThatMoreWaysRefuseFewerKeys(t *testing.T) {
	if os.Getenv("CUCKOO_IS_THE_COMMAND") != "" {
		os.Args = strings.Fields("cuckoo sweep --strategy cuckoo --param ways=1,2,8 --hash fnv --entries 2048 --rounds 1 -o json")
		main()
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CUCKOO_IS_THE_COMMAND=1"), t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	var report struct {
		Rows []struct {
			Params struct{ Ways int }
			Misses int
		}
	}
	require.NoError(t, json.Unmarshal(out, &report))
	misses := map[int]int{}
	for _, row := range report.Rows {
		misses[row.Params.Ways] = row.Misses
	}
	require.Len(t, misses, 3)
	assert.IsDecreasing(t, []int{misses[1], misses[2], misses[8]})
}
