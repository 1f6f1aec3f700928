// Package pglocks has the two reader-writer locks that PostgreSQL's developers
// compared with the one whose readers enter by an atomic add, which is
// lwlock.RWLock. The shared-lock finding races all three.
//
// The comparison is of readers, so writers are kept simple. A writer holds a
// mutex, shuts new readers out, and polls until those inside have left. A reader
// that is shut out waits its turn on the same mutex.
//
// A zero value is an unlocked lock, and fills a cache line.
package pglocks
