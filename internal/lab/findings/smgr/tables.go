package smgr

import (
	"github.com/bufmap/bufmap/internal/lab/findings"
	"github.com/bufmap/bufmap/internal/lab/matrix"
	"github.com/bufmap/bufmap/mapping"
)

type (
	relationTable  = findings.Table[mapping.RelFileBackend]
	relationScript = matrix.Script[mapping.RelFileBackend]
)

// relationsFor returns the relations that the simplehash thread had open with so
// many partitions: a heap and an index for each, and some catalogs.
func relationsFor(partitions int) int { return 2*partitions + 32 }

// relations generates a workload on relation keys.
func relations(l *findings.Lab, workload string, entries int) *relationScript {
	w, err := matrix.FindWorkload(workload)
	if err != nil {
		panic(err)
	}
	return matrix.Generate[mapping.RelFileBackend](w, matrix.Shape{Entries: entries, Goroutines: 1, Seed: l.Seed})
}

// smgrTable is a table as PostgreSQL's storage manager makes its own: small, and
// left to grow.
func smgrTable(name, strategy, hash string, s *relationScript, published float64) relationTable {
	h, err := matrix.FindHash[mapping.RelFileBackend](hash)
	if err != nil {
		panic(err)
	}
	t := relationTable{Name: name, Strategy: strategy, Script: s}
	t.Params.Capacity, t.Params.Hash = recoveryCapacity, h.Func
	if published != 0 {
		t.Published = findings.Seconds(published)
	}
	return t
}
