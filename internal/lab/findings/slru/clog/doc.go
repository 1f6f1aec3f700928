// Package clog is as much of a commit log as the finding bank-locks needs to run
// PostgreSQL's group update on the SLRU. It has no truncation, recovery or wraparound.
//
// Its files are those of pg_xact. Transaction x is on page x/32768, in byte
// x%32768/4, from bit x%4*2. A test reads the pg_xact of a real cluster across two
// segments, agrees with pg_xact_status on each transaction, and writes identical files.
//
// # Group update
//
// Transactions that end together are mostly on one page, and would pass its
// bank lock from one to the next. So one that finds the lock taken joins a list
// instead. The first on the list is the leader. It waits for the lock, takes the
// whole list, applies every update, and wakes the others. If their pages lie
// under different locks it changes locks on the way, holding one at a time.
// PostgreSQL tries to keep a group to one page; here any waiting update may join.
//
// A [Log] may be used from many goroutines at once.
package clog
