package main

import "context"

// checkpointIfDue begins a new segment when the current one is full. In the background
// it then makes the old one's changes durable in the file, and removes it. If puts fill
// the new segment meanwhile they wait here, so the log has two at most.
func (t *tree) checkpointIfDue() error {
	if t.log.size() < t.segmentSize {
		return nil
	}
	t.rotating.Lock()
	defer t.rotating.Unlock()
	if t.log.size() < t.segmentSize { // Another put came first.
		return nil
	}
	t.checkpointer.Wait()
	if t.checkpointErr != nil { // The old segment is still needed.
		return t.checkpointErr
	}
	redo, err := t.log.rotate()
	if err != nil {
		return err
	}
	t.checkpointer.Go(func() { // Closing the pool ends it early.
		if t.checkpointErr = t.pool.Checkpoint(context.Background(), redo, t.spread); t.checkpointErr == nil {
			t.checkpointErr = removeSegments(t.log.oldPath)
		}
	})
	return nil
}
