// Package slru tests the claims of the thread on the banks, locks and size of the
// SLRU.
package slru

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, "SLRU optimization - configurable buffer pool and partitioning the SLRU lock" (2023)`

// Claims lists the thread's claims.
func Claims() []findings.Claim {
	return []findings.Claim{bankSize, bankLocks, slruSize, commonPool}
}
