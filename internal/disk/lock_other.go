//go:build (!unix && !windows) || aix

package disk

import "os"

// These systems have no lock that belongs to a descriptor.

func lock(*os.File) error { return nil }
func unlock(*os.File)     {}
