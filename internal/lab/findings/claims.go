package findings

// Claims lists every claim, thread by thread.
func Claims() []Claim {
	return []Claim{
		simplehashVsDynahash, hashFunctions, trivialHash, fillFactor,
		bankSize, bankLocks, slruSize, commonPool,
		freelist, sharedLock, lookupCache, walReservation,
	}
}
