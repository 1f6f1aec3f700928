// Package disk is the way to the file system for packages that promise
// durability. It creates and syncs folders, recognises a full disk, and passes
// every call through a hook with which tests fail, stall or record it.
//
// A package keeps an [FS], whose zero value is the real file system, and its
// tests set the hook:
//
//	fs := disk.FS{Hook: func(c disk.Call) error {
//		if c.Op == disk.OpWrite {
//			return disk.ErrNoSpace
//		}
//		return nil
//	}}
//
// A new or removed name is durable only once its folder has been synced.
package disk
