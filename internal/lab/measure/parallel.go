package measure

import (
	"errors"
	"sync"
)

// Parallel returns a [Contestant.Run] that shares the operations equally among
// the given number of goroutines. Its time is the wall time over all their
// operations, so perfect scaling halves it at two goroutines.
func Parallel(goroutines int, work func(worker, n int) error) func(n int) (int, error) {
	return func(n int) (int, error) {
		each := (n + goroutines - 1) / goroutines
		errs := make([]error, goroutines)
		var workers sync.WaitGroup
		for w := 1; w < goroutines; w++ {
			workers.Go(func() { errs[w] = work(w, each) })
		}
		errs[0] = work(0, each)
		workers.Wait()
		return each * goroutines, errors.Join(errs...)
	}
}
