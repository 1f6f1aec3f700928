// Package mapping is the contract between a buffer pool and the table that
// finds which buffer holds a page. The packages below it are the strategies
// that keep the contract, and package conformance checks that they do.
//
// A key names a page. A slot is the number of the buffer that holds it. An
// entry is a key with its slot. A strategy either grows without limit or has a
// fixed size and refuses keys for which it has no room.
//
// # Rules
//
// Conformance subtests and code comments cite these by number.
//
//  1. Keys. A key is an integer, or a struct or array of integers, of at most
//     32 bytes. Padding is allowed and never affects the result. Every value is
//     valid, zero included. Any other key type gets the same constructor error
//     from every strategy.
//  2. Insert never overwrites or evicts. It returns the slot now mapped.
//     [Exists] wins over [Full], and neither changes the contents.
//  3. Refusal names its cure. AppendConflicts appends slots exactly when Insert
//     would return [Full], and deleting the entry of any one of them makes room.
//     Refusal is routine for banks: with 1,024 banks of 16 and a random hash,
//     the first comes at about 42% occupancy.
//  4. Iteration has no set order. The loop body may delete the key just
//     yielded, and every other entry still comes exactly once. Other changes
//     never corrupt the table. This module's strategies promise more, and
//     conformance checks it if asked: whatever the body inserts or deletes, a
//     key that it leaves alone comes exactly once. The others may or may not.
//  5. Reads write nothing unsynchronised, so a read lock is enough for them.
//     The reads are Lookup, AppendConflicts, Len, All, [LookupBatch] and
//     [StatsOf].
//  6. On a [Shared] mapper Lookup, Insert and Delete are linearizable per key.
//     A key that stays put during All comes exactly once, and no lock is held
//     while yielding.
//  7. The hash affects speed and refusals, never results. Even with a constant
//     hash, memory stays proportional to entries.
//
// # Extra abilities
//
// [Mapper] never gains a method. A mapper offers more by having the method that
// [LookupBatch] or [StatsOf] looks for, and a wrapper forwards both.
package mapping
