// Package clog is a commit log on the SLRU: two bits for each transaction, in
// the files of PostgreSQL's pg_xact.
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
//
// A [Log] may be used from many goroutines at once.
package clog
