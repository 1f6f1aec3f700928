// Package locks tests the claims of the thread on taking a shared lock without a
// spinlock.
package locks

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, on wait-free shared LWLock acquisition (2013)`

// Claims lists the thread's claims.
func Claims() []findings.Claim {
	return []findings.Claim{sharedLock, lookupCache}
}
