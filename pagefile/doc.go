// Package pagefile keeps numbered pages in one file, end to end and with no header.
// A [Store] is what a buffer pool of uint64 keys reads and writes, and it opens any
// file of whole pages, such as a SQLite database. A small text file beside it, the
// record, says what size the pages are and whether they have checksums.
//
// # Invariants
//
// The code cites these by number.
//
//  1. The file has whole pages. It is given its new length before new pages are
//     written, since a kill or a full disk can stop a write anywhere. So a file that
//     ends inside a page has been damaged, or has another page size.
//  2. After a failed sync nothing succeeds. Even a read could return a page older
//     than the one written.
//  3. What a caller has seen is durable after the next Sync, whoever wrote it. A
//     killed process's unsynced changes are readable, and a replay that finds one
//     does not make it again.
//  4. An empty file gets its record, durably, before its first page. A file with pages
//     never gets one, since the Config that it is opened with may be wrong.
//
// # Concurrency
//
// All methods may be called from any goroutine. Reads and writes run side by side,
// except on Windows, and the caller keeps two on the same page apart, as a buffer pool
// does. Calls that lengthen the file take turns, and Truncate and Close have the store
// to themselves.
//
// A file has one writing store at a time: see [ErrLocked].
package pagefile
