package wal

import (
	"errors"
	"fmt"
)

// Flush returns once the log is durable up to a position. It waits for earlier
// appends, and not for later ones. Callers that arrive during one sync share
// the next.
func (l *Log) Flush(upTo Position) error {
	if err := l.err(); err != nil || l.durable.load() >= upTo {
		return err
	}
	if end := l.End(); upTo > end {
		return fmt.Errorf("wal: cannot flush up to %d; the log ends at %d", upTo, end)
	}
	// Each caller moves the finished position before it queues, so whichever of
	// them syncs next takes the records of all.
	l.insertions.await(upTo, l.space)
	if !l.takeSyncTurn(upTo) {
		return nil
	}
	defer l.endSyncTurn()

	if err := l.write(l.insertions.finished.load()); err != nil {
		return err
	}
	written := l.written.load() // What is written during the sync may miss it.
	if err := l.onFile(File.Sync); err != nil {
		return l.fail(fmt.Errorf("wal: the log has failed: syncing up to %d: %w", written, err))
	}
	l.durable.store(written)
	return nil
}

// takeSyncTurn waits for the right to sync. It returns false as soon as another
// caller's sync has covered upTo, where a mutex would keep it behind the next.
func (l *Log) takeSyncTurn(upTo Position) bool {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	for l.durable.load() < upTo {
		if !l.syncing {
			l.syncing = true
			return true
		}
		l.syncEnded.Wait()
	}
	return false
}

func (l *Log) endSyncTurn() {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	l.syncing = false
	l.syncEnded.Broadcast()
}

// write returns once the file has the log up to a finished position. If it has
// to write at all, it writes everything that is finished.
func (l *Log) write(upTo Position) error {
	l.writeMu.Lock()
	defer l.writeMu.Unlock()
	// An append leaves a hole only after the log has failed. So if the log is
	// sound after the finished position was read, there is no hole below it.
	at, finished := l.written.load(), l.insertions.finished.load()
	if err := l.err(); err != nil || at >= upTo {
		return err
	}
	for at < finished {
		b := l.ring.from(at)
		b = b[:min(Position(len(b)), finished-at)]
		if err := l.onFile(func(f File) error {
			_, err := f.WriteAt(b, int64(at))
			return err
		}); err != nil {
			return l.fail(fmt.Errorf("wal: the log has failed: writing at %d: %w", at, err))
		}
		at += Position(len(b))
		l.written.store(at)
	}
	return nil
}

var errPanicked = errors.New("wal: the log has failed: a write or sync panicked")

// onFile runs a write or a sync. One that never returns has an unknown outcome,
// so it ends the log as one that fails does.
func (l *Log) onFile(call func(File) error) error {
	returned := false
	defer func() {
		if !returned {
			_ = l.fail(errPanicked) // the panic tells this caller
		}
	}()
	err := call(l.file)
	returned = true
	return err
}
