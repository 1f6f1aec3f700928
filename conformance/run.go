package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"testing"
	"time"

	"github.com/bufmap/bufmap/internal/invariants"
	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

// Config says what to check.
type Config[K comparable] struct {
	// New returns an empty mapper, and is called many times. Capacity is from 1
	// to a few thousand: a hint for a mapper that grows, and the size of one
	// that refuses. A nil hash means the mapper's default.
	New func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error)
	// Seed fixes the keys and the operations. Zero means a random seed, which a
	// failure prints.
	Seed uint64
	// StableIteration also checks what rule 4 does not ask of every mapper: that
	// All yields a key exactly once if the loop's body changes only other keys.
	StableIteration bool
}

// Run checks the mappers that cfg.New makes, in subtests of t. K must be a key
// under rule 1. With the -short flag the checks are smaller.
func Run[K comparable](t *testing.T, cfg Config[K]) {
	t.Helper()
	s, err := newSuite(cfg, testing.Short())
	if err != nil {
		t.Fatal(err)
	}
	hung := false
	for _, g := range groups[K]() {
		if g.stableOnly && !cfg.StableIteration {
			continue
		}
		t.Run(g.name, func(t *testing.T) {
			if g.sharedOnly && !s.shared {
				t.Skip("the mapper is not Shared")
			}
			for _, c := range g.checks {
				t.Run(c.name, func(t *testing.T) {
					if hung {
						t.Skip("an earlier check hung")
					}
					if err := s.run(c); err != nil {
						hung = errors.Is(err, errHung)
						t.Errorf("%v\nTo repeat the keys and operations, set Config.Seed to %d.", err, s.seed)
					}
				})
			}
		})
	}
}

// A check returns its failure, so that the suite can itself be tested.
type check[K comparable] struct {
	name string
	run  func(*trial[K]) error
	// hashes are those that the check runs under, one trial each.
	hashes []hashKind
}

type group[K comparable] struct {
	name       string
	sharedOnly bool
	stableOnly bool
	checks     []check[K]
}

func groups[K comparable]() []group[K] {
	return []group[K]{
		{name: "rule1_keys", checks: []check[K]{
			{"boundary_keys", boundaryKeys[K], plainAndConstant},
			{"one_field_apart", oneFieldApart[K], plainAndConstant},
			{"padding", padding[K], plainAndConstant},
		}},
		{name: "rule2_insert", checks: []check[K]{
			{"never_overwrites_or_evicts", neverOverwritesOrEvicts[K], plainAndConstant},
			{"delete_and_insert_again", deleteAndInsertAgain[K], everyHash},
			{"boundary_slots", boundarySlots[K], plain},
			{"NoSlot_panics", noSlotPanics[K], plain},
		}},
		{name: "rule3_refusal", checks: []check[K]{
			{"any_conflict_makes_room", anyConflictMakesRoom[K], plainAndConstant},
		}},
		{name: "rule4_iteration", checks: []check[K]{
			{"stop_and_restart", stopAndRestart[K], plain},
			{"delete_yielded_key", deleteYieldedKey[K], everyHash},
			{"other_changes", otherChanges[K], everyHash},
		}},
		{name: "stable_iteration", stableOnly: true, checks: []check[K]{
			{"untouched_keys", untouchedKeys[K], everyHash},
		}},
		{name: "rule5_reads", checks: []check[K]{
			{"during_iteration", readsDuringIteration[K], plainAndConstant},
			{"concurrent_readers", concurrentReaders[K], racing},
		}},
		{name: "rule6_shared", sharedOnly: true, checks: []check[K]{
			{"no_lock_while_yielding", noLockWhileYielding[K], plain},
			{"races_on_one_key", racesOnOneKey[K], racing},
			{"linearizable", linearizable[K], racing},
			{"own_writes_during_growth", ownWritesDuringGrowth[K], racing},
			{"keys_that_stay_put", keysThatStayPut[K], racing},
		}},
		{name: "rule7_hash", checks: []check[K]{
			{"wrap_around_deletion", wrapAroundDeletion[K], []hashKind{allOnes, nearAllOnes}},
			{"colliding_keys", collidingKeys[K], []hashKind{allZeros}},
		}},
		{name: "helpers", checks: []check[K]{
			{"LookupBatch", lookupBatch[K], plainAndConstant},
			{"StatsOf", statsOf[K], plainAndConstant},
		}},
		{name: "model", checks: []check[K]{
			{"random_operations", randomOperations[K], everyHash},
		}},
	}
}

// A suite is what all checks of one run share. They do not change it.
type suite[K comparable] struct {
	newMapper func(capacity int, hash func(K) uint64) (mapping.Mapper[K], error)
	seed      uint64
	layout    layout[K]
	shared    bool
	// divisor shrinks the larger checks.
	divisor int
	// patience is how long one trial may take. It is a hundred times what a
	// trial needs, so that a busy machine fails nothing.
	patience time.Duration
}

var errHung = errors.New("the check hung")

func newSuite[K comparable](cfg Config[K], short bool) (*suite[K], error) {
	if cfg.New == nil {
		return nil, errors.New("conformance: Config.New is nil; it must return a new, empty mapper")
	}
	if err := key.Check[K](); err != nil {
		return nil, fmt.Errorf("conformance: %w", err)
	}
	s := &suite[K]{newMapper: cfg.New, seed: cfg.Seed, layout: layoutOf[K](), divisor: 1, patience: 30 * time.Second}
	for s.seed == 0 {
		s.seed = rand.Uint64()
	}
	if short {
		s.divisor *= 4
	}
	if invariants.Race {
		s.divisor *= 4
	}
	m := s.newTrial(mappersOwn).open(smallCapacity)
	if m.err != nil {
		return nil, fmt.Errorf("conformance: %w", m.err)
	}
	_, s.shared = m.mapper.(mapping.Shared[K])
	return s, nil
}

// run runs c under each of its hashes. A trial that hangs is left behind, since
// nothing can stop a goroutine that waits for a lock.
func (s *suite[K]) run(c check[K]) error {
	for _, hash := range c.hashes {
		done := make(chan error, 1)
		go func() { done <- catch(func() error { return c.run(s.newTrial(hash)) }) }()
		var err error
		select {
		case err = <-done:
		case <-time.After(s.patience):
			err = fmt.Errorf("%w for %v: the mapper loops for ever, yields under a lock, or left one held", errHung, s.patience)
		}
		if err != nil {
			return fmt.Errorf("with %s: %w", hash.name, err)
		}
	}
	return nil
}

// catch turns a panic in f into an error.
func catch(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
		}
	}()
	return f()
}

// together runs f(0) to f(n-1) at once. It returns the first error without
// waiting for the rest, which a panic under a lock would hold up for ever.
func together(n int, f func(worker int) error) error {
	start, done := make(chan struct{}), make(chan error, n)
	for worker := range n {
		go func() {
			<-start
			done <- catch(func() error { return f(worker) })
		}()
	}
	close(start)
	for range n {
		if err := <-done; err != nil {
			return err
		}
	}
	return nil
}
