package smgr

import "github.com/bufmap/bufmap/internal/disk"

// Listings returns the number of times that a relation's folder has been listed.
func (r *Relation) Listings() int { return r.folder.listings }

// OpenHooked is Open with every call on the file system passed to hook first.
func OpenHooked(c Config, hook func(disk.Call) error) (*Store, error) {
	return openOn(disk.FS{Hook: hook}, c)
}
