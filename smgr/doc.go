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
//  2. A file with unsynced writes is open. It is synced before it is closed,
//     because the kernel may forget a write error once no descriptor is left.
//  3. One sync of a file or folder runs at a time, and its failure is recorded
//     before the next begins. The kernel reports a lost write only once.
//  4. After a failed sync nothing succeeds. Even a read could return a page
//     older than the one written.
//  5. What a caller has seen is durable after the next Sync, whoever wrote it. A
//     killed process's unsynced changes are readable, and a replay that finds one
//     does not make it again.
//
// # Concurrency
//
// All methods may be called from any goroutine. Reads and writes of existing
// pages run side by side, and the caller keeps two on the same page apart, as a
// buffer pool does. A change of size has its relation to itself.
//
// A relation's lock comes first. Under it come the table's, or a folder's, then
// a descriptor, of which a goroutine holds one at most, then a file's sync lock,
// then the lock on the list of inherited files.
//
// A store assumes that nothing else writes its folder. It sees another program's
// change to a relation's size only after [Relation.Close].
package smgr
