package pagefile

import "github.com/bufmap/bufmap/internal/disk"

// OpenHooked is Open with every call on the file system passed to hook first.
func OpenHooked(c Config, hook func(disk.Call) error) (*Store, error) {
	return openOn(disk.FS{Hook: hook}, c)
}

// Checksum lets a test reach numbers that no file can.
var Checksum = checksum

// Checksums reports whether the store has come to use them.
func (s *Store) Checksums() bool { return s.config.Checksums }
