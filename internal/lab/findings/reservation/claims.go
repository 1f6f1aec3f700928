// Package reservation tests the claims of the thread on reserving space in the write-ahead
// log without a lock.
package reservation

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, on lock-free WAL reservation (2025)`

// Claims lists the thread's claims.
func Claims() []findings.Claim {
	return []findings.Claim{walReservation}
}
