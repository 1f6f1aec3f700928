// Package optimistic is the default strategy: a table whose readers take no
// lock, write nothing and never wait for a writer.
//
// # Terms
//
//   - A bucket has eight ways, each of which holds an entry or is empty.
//   - A mark is a byte with seven bits of a key's hash, and zero for an empty way.
//   - A bucket's header is its eight marks and its state word: a version, a
//     writers' lock, and a count and a 16-bit filter of what has spilled past it.
//   - A key's home is the bucket that its hash picks. With no room at home an
//     entry spills to a later bucket, past all those between.
//
// Headers have an array of their own, a twelfth the size of the entries for a
// Tag, so they stay in cache long after the entries have left it. A miss usually
// reads one header and nothing else. A hit reads one header and one entry.
// Neither array holds a pointer, so the garbage collector never looks inside.
//
// # Protocol
//
// The code cites these as O1 to O6.
//
//  1. An entry never moves within a table. It is written before its mark is set,
//     and stays unchanged until its mark is cleared. Those two stores are the
//     moments at which Insert and Delete take effect.
//  2. A bucket's ways change only under its lock, and Delete advances the
//     version as it unlocks. So a way is never reused under the same version.
//  3. A reader loads the state, the marks and the entry, then the state again.
//     If that is unchanged the entry was whole, by O2; if not, it looks again. A
//     miss needs no such check: had the key been there throughout, O1 and O4
//     would have led to it.
//  4. Every bucket that an entry spills past counts it, and sets a filter bit
//     that its hash picks, from before its mark is set until after it is cleared.
//     A search ends at the first bucket without its bit. The filter is wiped when
//     the count falls to zero, so deletion leaves no tombstone.
//  5. Insert holds the lock of the key's home, which keeps out other inserts of
//     that key. It only tries any further lock, and Delete needs just one, so
//     neither waits while it holds a lock. Only growth does, and so cannot deadlock.
//  6. To grow, one writer locks each bucket for good, copies it, and then
//     publishes the new table. Other writers wait for that. Readers go on in the
//     old table, which was the truth at some moment of any lookup that began there.
//     If a user's hash panics during the copy, the old table is unlocked again.
//
// Every word that a reader may see is loaded and stored through sync/atomic, whose
// operations are sequentially consistent, so the order above holds on any CPU.
// [Unshared] keeps O1 and O4 with plain stores, and has no use for the rest.
//
// The version has 32 bits. To be fooled, a reader would have to stall between
// two loads while its bucket saw an exact multiple of 2^32 deletions.
//
// # Memory
//
// The table grows when an insert finds its home full and 80% of all ways in use,
// to a size at which half are. It never shrinks, and a write allocates only to
// grow. On Linux, arrays of several megabytes ask for transparent huge pages,
// unless GODEBUG has disablethp=1.
package optimistic
