// Package smgr tests the claims of the thread on simplehash against dynahash for the
// table of open relations.
package smgr

import "github.com/bufmap/bufmap/internal/lab/findings"

const thread = `pgsql-hackers, "Use simplehash.h instead of dynahash in SMgr" (2021)`

// Claims lists the thread's claims.
func Claims() []findings.Claim {
	return []findings.Claim{simplehashVsDynahash, hashFunctions, trivialHash, fillFactor}
}
