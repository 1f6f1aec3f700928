package main

import (
	"errors"
	"fmt"

	"github.com/bufmap/bufmap/internal/lab/measure"
	"github.com/bufmap/bufmap/internal/testutil/pgtest"
	"github.com/bufmap/bufmap/mapping"
)

// postgres sets the server's C tables beside our default, and beside our own
// versions of them with the same hash.
func postgres(b *bench) (err error) {
	pg, err := startBackend()
	if errors.Is(err, pgtest.ErrNotFound) || errors.Is(err, errNoToolchain) {
		b.printf("\nLeft out: the comparison with PostgreSQL's simplehash and dynahash.\n  %v\n", err)
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pg.close()) }()

	const simplehash, dynahash, locked = "C simplehash", "C dynahash", "C dynahash, 128 LWLocks"
	title := fmt.Sprintf("hit, PostgreSQL %d.%d", pg.version/10000, pg.version%10000)
	g, err := b.grid(title, b.sizes, func(entries int) ([]measure.Contestant, error) {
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
		return field, pg.load(s)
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
