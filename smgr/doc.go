// Package smgr keeps pages in files, laid out as PostgreSQL lays out its
// relations. A [Store] is what a buffer pool of [mapping.Tag] keys reads and
// writes, and it can read the data folder of a real cluster.
//
// # Terms
//
// A relation is a table or an index. It has up to four forks, each an array of
// pages numbered by block. A fork is cut into segments, of 1 GiB by default, and
// each segment is a file. A relation is open while the store remembers the sizes
// of its forks; it is found through a [mapping.Mapper]. Its files are opened on
// demand, and closed again to stay under a bound on descriptors.
//
// # Invariants
//
// The code cites these by number.
//
//  1. A segment holds data only if every earlier one is full, and that stays
//     true through a loss of power. So a fork grows into a segment only after
//     the one before is full and synced, and shrinks from its last segment down,
//     syncing each step.
//  2. A page that its file ended in, and that has bytes to lose, stays unreadable
//     until it is written or cut off, however the fork grows meanwhile.
//
// Package internal/disk keeps the rest: a file is synced before it is closed, nothing
// succeeds after a failed sync, and what a caller has seen is durable after the next
// Sync, even if a killed process wrote it.
//
// # Concurrency
//
// All methods may be called from any goroutine. Reads and writes of existing
// pages run side by side, though on Windows not in one segment. The caller keeps two
// on the same page apart, as a buffer pool does. A change of size has its relation to
// itself.
//
// A relation's lock comes first. Under it come the table's, or a folder's, and then
// those of internal/disk.
//
// A folder has one writing store at a time, and none while a PostgreSQL server runs
// there: see [ErrLocked]. A ReadOnly store looks at a fork's files again at each
// [Relation.Size], and whenever a read seems to lie beyond them.
package smgr
