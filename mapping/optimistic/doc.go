// Package optimistic is the default strategy: a table whose readers take no
// lock, write nothing and never wait for a writer.
//
// # Layout
//
// A bucket has eight ways, each of which holds an entry or is empty. Its header
// is in one array and its entries are in another. For a Tag:
//
//	way       0    1    2    3    4    5    6    7
//	        +----+----+----+----+----+----+----+----+
//	header  | 9c | 00 | e1 | 85 | 00 | 00 | 00 | 00 |  control bytes
//	        +----+----+----+----+----+----+----+----+
//	        | filter  | spills  |      version      |  state, 64 bits
//	        +---------+---------+-------------------+
//
//	        +----+----+----+----+----+----+----+----+
//	entries |key |    |key |key |    |    |    |    |  24 bytes each
//	        |slot|    |slot|slot|    |    |    |    |
//	        +----+----+----+----+----+----+----+----+
//
// The headers are a twelfth the size of those entries, so they stay in cache long after
// the entries have left it. A miss usually reads one header and nothing else. A hit
// reads one header and one entry. Neither array holds a pointer, so the garbage
// collector never looks inside.
//
// # Terms
//
//   - A control byte is zero for an empty way. Otherwise it has its top bit set, and
//     seven bits of the key's hash.
//   - A key's position is the high half of its hash. Scaled to the number of buckets,
//     it gives the key's home. With no room at home an entry spills to a later bucket,
//     past all those between.
//   - A bucket's spills count the entries that have spilled past it, and its filter has
//     a bit set for each of them. Its version counts its deletes.
//   - A stripe is a run of buckets under one writers' lock.
//   - A move copies the entries to a new table, the successor, in order of position. The
//     boundary is the position that it has reached.
//
// # Protocol
//
// The code cites these as O1 to O9.
//
//  1. An entry never changes place within a table. It is written before its control byte
//     is set, and stays unchanged until that is cleared. Insert takes effect when it sets
//     the byte, and Delete when it clears it.
//  2. Delete then advances the bucket's version. So a way is never reused under the same
//     version.
//  3. A reader loads the state, the control bytes and the entry, then the state again. If
//     that is unchanged the entry was whole, by O2; if not, it looks again. A miss needs no
//     such check: had the key been there throughout, O1 and O4 would have led to it.
//  4. Every bucket that an entry spills past counts it, and sets a filter bit that its hash
//     picks, from before its control byte is set until after it is cleared. A search ends
//     at the first bucket without its bit. The filter is wiped when the count falls to
//     zero, so deletion leaves no tombstone.
//  5. A writer locks the stripe of its key's home, which keeps out other writes of that
//     key. What it read before locking still holds if the header is unchanged, by O2. If it
//     must change a bucket beyond that stripe, or begin a move, it lets go, takes the map's
//     mutex and locks every stripe. Only the mutex's holder waits for a lock while it has
//     one, so there is no deadlock.
//  6. Readers load atomically, and writers use release stores, which keep the order above.
//     Every write ends with an atomic instruction, its unlock. Without that its stores could
//     still be unseen after it had returned, and it would not be linearizable.
//  7. During a move the stripes of both tables stay locked, so each write takes the mutex.
//     It first takes a step: it copies the keys of a few buckets to the successor, and then
//     advances the boundary past them. The old table's stripes are never unlocked, so a
//     writer that still has that table cannot change it.
//  8. A key below the boundary is read and written in the successor, and any other in the
//     old table. So a lookup reads one table, however far the move has come.
//  9. A move leaves the old table's entries where they are, and nothing writes a key there
//     once the boundary has passed it. So a reader that chose the old table sees what was
//     true at some moment of its call, and All finds there every key that has stayed put.
//
// In an [Unshared] table no read overlaps a write. So it takes no locks, and its usual
// writes use ordinary stores and leave the version alone.
//
// The version has 32 bits. To be fooled, a goroutine would have to stall between two
// loads while its bucket saw an exact multiple of 2^32 deletions.
//
// # Resizing
//
// Every move aims at a table that is half full, but none shrinks a table below its
// Capacity. A move is due when
//
//   - 80% of all ways are in use;
//   - 60% are, and the table is worn: churn has left so many spills that a tenth of
//     the misses search past their home;
//   - under 19% are.
//
// Only a write that is not settled at its key's home checks for that, such as an insert
// that finds its home full. So does a delete that empties a bucket.
//
// A move is over after one write for each 16 buckets. If the writes stop half way, the map
// keeps both tables until they go on. A successor of a megabyte or more is allocated by
// another goroutine, and until it is ready writes take no step. So two runs with the same
// Seed may leave a large table with slightly different Stats.
//
// On Linux, arrays of several megabytes ask for transparent huge pages, unless GODEBUG
// has disablethp=1.
//
// # Assembly
//
// On amd64 a batch of lookups (kernel_amd64.s, with AVX2) and the usual cases of a shared
// write (home_amd64.s) are in assembly. Each has a twin in Go, which other processors use,
// as do builds with -race or purego.
package optimistic
