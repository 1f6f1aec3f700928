// Package robinhood is PostgreSQL's simplehash.h, bucket for bucket: with the
// same hash and the same inserts it has the same size, chains and collisions.
//
// The table is open-addressed, with a power of two of buckets. A key's home is
// the bucket that the low bits of its hash pick, and its distance is the number
// of buckets from there to where it lies.
//
//   - A lookup steps forward from the home until it meets the key, an empty
//     bucket, or, after eight steps, an entry that is nearer its home than the key
//     would be there. simplehash lacks that last test, so its misses walk to the
//     end of a run.
//   - An insert takes the first bucket that is empty or has such an entry, and
//     shifts the rest of the run forward. That evens out the distances, which is
//     what Robin Hood is for.
//   - A delete shifts the run behind it back by one, and leaves no tombstone.
//   - The table doubles when its entries reach FillFactor of its buckets. It
//     doubles early when an insert would go more than 25 buckets from home or
//     shift more than 150 entries, unless it is under a tenth full: no growth
//     helps a bad hash, and this limit keeps memory in proportion (rule 7).
//
// Early growth often comes before a fill of 0.9 is reached. Set FillOnly to
// study a high fill.
//
// A Map is not safe for concurrent use; see [mapping.Locked].
package robinhood
