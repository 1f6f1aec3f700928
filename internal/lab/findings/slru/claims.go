// Package slru tests the claims of the thread on the banks, locks and size of the
// SLRU.
package slru

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, "SLRU optimization - configurable buffer pool and partitioning the SLRU lock" (2023)`

// Claims lists the thread's claims. In one list, bank-size and bank-crossover share
// a measurement.
func Claims() []findings.Claim {
	script := findings.Shared(raceScript)
	return []findings.Claim{bankSize(script), bankCrossover(script), bankLocks, slruSize, commonPool}
}
