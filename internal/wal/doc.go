// Package wal is a small write-ahead log, built to compare two ways in which
// concurrent appenders can reserve space in it.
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
// # Why nothing deadlocks
//
// Step 2 waits only for others that are in step 2. Step 3 first shows its own
// position and then waits only for bytes below it, so the appender that is
// furthest behind can always go on, even with a record larger than the ring.
// Whoever has the right to write or to sync waits for no appender.
//
// # Failure
//
// The first failed write or sync ends the log: nothing more is written, and
// every later call returns that error. [Open] recovers what reached the file.
package wal
