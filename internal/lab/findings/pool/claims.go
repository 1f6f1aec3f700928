// Package pool tests the claims of the thread on a background writer that fills the
// buffer pool's freelist.
package pool

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, "Move unused buffers to freelist" (2013)`

// Claims lists the thread's claims.
func Claims() []findings.Claim {
	return []findings.Claim{freelist}
}
