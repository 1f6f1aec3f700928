package benchmarks

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/banked"
)

// BenchmarkFill sets open addressing beside chaining, as PostgreSQL's simplehash thread
// did: on the open relations of a table with 1,000 partitions and more, under hash_bytes.
// Each fill factor gets about as many relations as it allows in 4,096 buckets, with early
// growth off, and chained gets the same.
//
//	go test -run '^$' -bench Fill -count 10 ./benchmarks > fill.txt
//	benchstat -filter .unit:ns/op -table /workload -row /fill -col /strategy fill.txt
func BenchmarkFill(b *testing.B) {
	const startingCapacity = 400 // PostgreSQL's
	for _, workload := range []string{"recovery", "churn"} {
		for _, size := range []struct {
			fill      float64
			relations int
		}{{0.5, 2032}, {0.75, 3032}, {0.9, 3632}} {
			script := generate[mapping.RelFileBackend](b, workload, size.relations)
			for _, strategy := range []string{"chained", "robinhood"} {
				params := matrix.Params[mapping.RelFileBackend]{Capacity: startingCapacity, Fill: size.fill, FillOnly: true}
				runNamed(b, strategy, "pg", fmt.Sprint("fill=", size.fill), workload, params, script)
			}
		}
	}
}

// BenchmarkBankSize sets one full bank beside a chained table of the same keys. The first
// load is that of PostgreSQL's SLRU thread: one page number again and again, here from the
// middle of the bank, and hash_bytes. The second is relations at random, and the default hash.
//
//	go test -run '^$' -bench BankSize -count 10 ./benchmarks > banks.txt
//	benchstat -filter .unit:ns/op -table /workload -row /bank_size -col /strategy,/scan banks.txt
func BenchmarkBankSize(b *testing.B) {
	for slots := 8; slots <= 256; slots *= 2 {
		pages := generate[uint64](b, "scan", slots)
		middle := pages.Preload[slots/2]
		middle.Verb = matrix.Lookup
		pages.Parts[0] = slices.Repeat([]matrix.Op[uint64]{middle}, 1024)
		runBank(b, "pg", "one-page", pages)
		runBank(b, matrix.DefaultHash, "recovery", generate[mapping.RelFileBackend](b, "recovery", slots))
	}
}

func runBank[K Key](b *testing.B, hash, workload string, script *matrix.Script[K]) {
	size := fmt.Sprint("bank_size=", script.Entries)
	runNamed(b, "chained", hash, size, workload, matrix.Params[K]{}, script)
	for _, scan := range []banked.Scan{banked.Scalar, banked.Vector} {
		runNamed(b, "banked", hash, size+"/scan="+scan.String(), workload, matrix.Params[K]{BankSize: script.Entries, Scan: scan}, script)
	}
}

func generate[K Key](b *testing.B, workload string, entries int) *matrix.Script[K] {
	w, err := matrix.FindWorkload(workload)
	require.NoError(b, err)
	return matrix.Generate[K](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: seed})
}

// runNamed puts the settings in the name even of a strategy that takes none, so that
// benchstat sets it on the same row as one that does.
func runNamed[K Key](b *testing.B, strategy, hash, settings, workload string, params matrix.Params[K], script *matrix.Script[K]) {
	s, err := matrix.FindStrategy[K](strategy)
	require.NoError(b, err)
	h, err := matrix.FindHash[K](hash)
	require.NoError(b, err)
	params.Hash, params.Seed = h.Func, seed
	runCell(b, cellName[K](strategy, hash, script.Entries, workload)+"/"+settings, func() matrix.Cell[K] {
		return matrix.Cell[K]{Strategy: s, Params: params, Script: script}
	})
}
