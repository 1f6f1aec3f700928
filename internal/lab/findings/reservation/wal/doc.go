// Package wal is a small write-ahead log, built to compare two ways in which
// concurrent appenders can reserve space in it. The finding wal-reservation
// measures them.
//
// # Terms
//
// A position is an offset in the log's one file. Four positions only ever move
// forward, and never pass one another:
//
//	durable <= written <= finished <= reserved
//
// Space below reserved belongs to some record. Below finished every byte has
// been copied into the ring, a fixed circle of buffers. Below written it has
// gone to the file, and below durable the file has been synced.
//
// # An append
//
//  1. Take one of the insertion locks. They guard no data: a lock is the place
//     where its holder shows how far it has come (insertions.go).
//  2. Reserve space, and learn where the record before starts. This is the one
//     step that all appenders share (reserve.go, links.go).
//  3. Copy the record into the ring, beside other appenders. If a buffer still
//     holds unwritten bytes of the lap before, write them out first.
//  4. Release the lock.
//
// An append allocates nothing, and a record larger than the ring streams through
// it. A flush waits for the insertions below its position, then writes and syncs.
// Callers that arrive during one sync share the next.
//
// # Reserving
//
// A record carries the position of the one before it, which is what makes step 2
// hard. All three forms write the same bytes for the same order of appends.
//
//	Reservation    the end moves by           the previous position comes from
//	Spinlock       a store under a spinlock   a second word under the same lock
//	LockFree       one atomic add             a small table, four candidate slots a link
//	LockFreeWide   one atomic add             the same, eight slots in two cache lines
//
// Spinlock is PostgreSQL's, and the default. In the others an appender files its
// record's length under the record's end, and takes the length filed under its
// start. links.go proves that a full table always drains. [Simulate] counts the
// steps of more appenders than there are cores.
//
// With one appender, and a file that keeps nothing, the lock-free forms take this
// much of the spinlock's time (go test -bench 'Append|Reserve', on a 2-core AMD
// EPYC VM with Go 1.26.8):
//
//	                        LockFree   LockFreeWide
//	append, empty payload   1.36       1.35
//	append, 64 bytes        1.25       1.25
//	append, 1,024 bytes     1.08       1.07
//	the reservation alone   2 to 4     2 to 4
//
// # Why nothing deadlocks
//
// Step 2 waits only for others that are in step 2. Step 3 first shows its own
// position and then waits only for bytes below it, so the appender that is
// furthest behind can always go on, even with a record larger than the ring.
// Whoever has the right to write or to sync waits for no appender.
//
// # Failure and recovery
//
// The first failed write or sync ends the log: nothing more is written, and
// every later call returns that error. One that panics counts as failed.
//
// [Scan] checks each record's length, previous position and checksum (record.go
// has the format), stops at the first that is wrong, and says why. The tests recover
// a log with it: stack_test.go kills an engine made of the log, bufpool and smgr at
// random, and replays what is left.
//
// The file only grows. There are no segments or checkpoints.
package wal
