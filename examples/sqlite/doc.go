// Package sqlite is a read-write VFS for github.com/ncruces/go-sqlite3 that keeps the pages
// of all of a process's databases in one buffer pool. It is an example to copy, and its
// names may change.
//
// Only database files go through the pool. Journals, write-ahead logs, temporary files
// and the WAL index stay with the stock VFS, and every file's format is unchanged.
//
// # Other programs
//
// A database's file is locked from its first connection to its last, even if they only read.
// Any other process or VFS gets SQLITE_BUSY meanwhile. This VFS's connections get that too
// while another is in a transaction or has the write-ahead log open, so set busy_timeout.
// A file that the process may not write cannot be locked so, and bypasses the pool.
//
// # Durability
//
// A database is as safe as with the stock VFS, at each synchronous setting. SQLite writes
// a page only when its journal or log allows that, so the pool may pass it on at any later
// time and in any order. But the file must have it before that journal or log is discarded,
// even under synchronous=OFF, which syncs nothing and yet survives the death of the process.
// So a database's dirty pages are written in three calls:
//
//   - SyncSuper, which ends every commit and rollback that has no write-ahead log;
//   - Truncate, which ends every checkpoint that lets the log start again;
//   - Sync, which follows those two unless synchronous is OFF.
//
// Each writes that database's range of keys alone, so it neither waits for another's pages
// nor fails with them. A write's error may thus come at the commit, where the stock VFS
// gives it in the statement.
//
// # Page sizes
//
// The pool's pages are 4,096 bytes, whatever a database's are. A larger page spans several.
// Smaller ones share one and are written together, as they are from the kernel's cache.
//
// # What it does not support
//
//   - A database's pages leave the pool with its last connection. Its keys differ at each
//     opening, so there is no prewarming.
//   - A database that cannot be written keeps up to an eighth of the pool until it is cured
//     or closed. Eight such at once can leave no frame, and fail the others too.
//   - mmap_size, the psow parameter, persistent WAL, size hints and batch-atomic writes
//     have no effect.
//   - It is tested only on Linux.
package sqlite
