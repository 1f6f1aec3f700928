// Package slrucore is the engine of package slru, with the switches that
// experiments need and the locking that a group update needs.
//
// A slot is a buffer for one page. A bank is a few slots with a recency clock;
// page p lives in bank p modulo the number of banks, and nowhere else. A latch
// is the lock of one or more banks. It guards their slots and the bytes of
// their pages, so there are no pins. A page is doomed while a truncation that
// removes its segment is under way.
//
// # Rules
//
// Comments cite these by number.
//
//  1. A goroutine holds one latch at most, and none while it does I/O or waits.
//     Whoever has let a latch go looks for its page again.
//  2. A slot has one I/O at a time, and keeps its page until that ends. A slot
//     being read is mapped, so others wait for it and do not read it again.
//  3. A write works from a copy, so the page may be viewed and changed
//     meanwhile. If the write fails the page is dirty again.
//  4. The latest page is never a victim. A bank has two slots or more, so a
//     search that finds no victim has an I/O to wait for.
//  5. No I/O starts on a doomed page, and it does not become the latest. Files
//     are removed only after the I/O begun earlier has ended, and pages leave
//     the cache only after their file has gone.
//  6. A descriptor that has been written through is synced before it is
//     closed. The kernel may forget a write error once a file has none open.
//  7. A failed sync is final. The kernel may have dropped pages that the cache
//     has since evicted, so a later sync or read could succeed and be wrong.
//  8. A file grows by whole pages, and no write hides a partial page.
//  9. A killed process may have left pages and names that are not durable. So
//     the first sync takes in the folder, and a file that Open found is synced
//     once it has been read.
//
// Package disk keeps rules 6, 7 and 9. Locks are taken in this order:
// Cache.maintenance, then either a latch or one of the store's, then those of disk.
//
// # The designs of the thread
//
// The switches give the designs that PostgreSQL's developers tried, which the
// findings bank-locks, slru-size and common-pool measure. In any of them Scalar
// replaces the vector scan of a bank with PostgreSQL's loop.
//
//	one lock and one scan             BankSize equal to Buffers
//	banks under one lock              Locks 1, OneClock
//	bank locks with one counter       OneClock
//	bank locks with bank counters     the default
//	a hash table over large banks     NewIndex, with a large BankSize
package slrucore
