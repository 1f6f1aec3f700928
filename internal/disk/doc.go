// Package disk is the way to the file system for packages that promise
// durability. It has what they share: a bounded cache of descriptors, the
// writer's lock, the sticky error of a failed sync, the syncs that a killed process
// left undone, settings files, and their errors.
//
// # Terms
//
// A [File] is a descriptor. A [Handle] is a file by name, which its [Cache] opens
// on demand and closes again to stay under a bound. A [Folder] holds the names of
// handles; a new or removed name is durable only once it has been synced. A file
// is inherited until this process first syncs it.
//
// # Rules
//
// The code cites these by number.
//
//  1. A file with unsynced writes is open. It is synced before it is closed,
//     because the kernel may forget a write error once no descriptor is left.
//  2. One sync of a file or folder runs at a time, and its failure is recorded
//     before the next begins. The kernel reports a lost write only once.
//  3. A failed sync is final: see [StickyError].
//  4. What a caller has seen is durable after the next Sync, whoever wrote it. A
//     killed process's unsynced changes are readable, and a replay that finds one
//     does not make it again.
//  5. A goroutine that has acquired a file opens nothing until it releases it. So
//     whoever needs a descriptor may wait for any other to be released.
//  6. No file is changed in the folder of a running PostgreSQL server.
//
// A folder's lock comes first, then a descriptor, then a file's sync lock, then
// the cache's lock, then the process's. The last two are never held during I/O.
//
// # Faults
//
// Calls pass through a hook with which tests fail, stall or record them. A package
// keeps an [FS], whose zero value is the real file system, and its tests set the
// hook:
//
//	fs := disk.FS{Hook: func(c disk.Call) error {
//		if c.Op == disk.OpWrite {
//			return disk.ErrNoSpace
//		}
//		return nil
//	}}
package disk
