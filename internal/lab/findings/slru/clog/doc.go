// Package clog is a commit log on the SLRU: two bits for each transaction, in
// the files of PostgreSQL's pg_xact.
//
// Transaction x is on page x/32768, in byte x%32768/4, from bit x%4*2. The bits
// say 0 for in progress, 1 committed, 2 aborted and 3 sub-committed. A test reads
// the pg_xact of a real cluster across two segments, agrees with pg_xact_status
// on each transaction, and writes identical files.
//
// After a crash the last page may hold statuses of numbers that are about to be
// given out again, so the first Begin clears the rest of that page.
//
// Transaction numbers have 32 bits and wrap round, so the log is a circle of
// which at most half is live. The caller truncates it often enough to keep it so.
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
