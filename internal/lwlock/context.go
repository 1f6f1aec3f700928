package lwlock

import "context"

// A ContextMutex is a mutex whose waiters are served in order, and can give up. To send on it is
// to lock it, so a select may wait for it too.
type ContextMutex chan struct{}

// NewContextMutex returns one that is unlocked.
func NewContextMutex() ContextMutex { return make(ContextMutex, 1) }

// Lock takes the mutex, unless ctx has ended or ends first.
func (m ContextMutex) Lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unlock undoes Lock.
func (m ContextMutex) Unlock() { <-m }
