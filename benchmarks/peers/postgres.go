package main

import (
	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/mapping"
)

// postgres sets the server's C tables beside our default, and beside our own
// versions of them with the same hash.
func postgres(b *bench) error {
	return withBackend(b, func(pg *backend) error { return bufferTables(b, pg) })
}

func bufferTables(b *bench, pg *backend) error {
	const simplehash, dynahash, locked = "C simplehash", "C dynahash", "C dynahash, 128 LWLocks"
	g, err := b.grid("hit, "+pg.name(), b.sizes, func(entries int) ([]measure.Contestant, error) {
		s := script[mapping.Tag](b, "hit", entries, 1)
		play, err := table[mapping.Tag]{make: sharedTable[mapping.Tag]}.loaded(s)
		if err != nil {
			return nil, err
		}
		field := []measure.Contestant{
			looping(sharedName, s, play),
			looping("robinhood, hashfn.PG", s, robinhoodHits(s)),
			looping("chained, hashfn.PG", s, chainedHits(s)),
		}
		for i, name := range []string{simplehash, dynahash, locked} {
			field = append(field, pg.contestant(name, i, s.WarmUp()))
		}
		return field, loadScript(pg, "buffers", s, func(k mapping.Tag) lanes {
			return lanes{k.Tablespace, k.Database, k.Relation, k.Fork, k.Block}
		})
	})
	if err != nil {
		return err
	}
	g.over(locked, sharedName)
	g.over(simplehash, sharedName)
	g.over(simplehash, "robinhood, hashfn.PG")
	g.over(dynahash, "chained, hashfn.PG")
	return nil
}
