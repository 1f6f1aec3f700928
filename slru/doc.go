// Package slru is a page cache for logs that are addressed by number, such as a
// commit log. It is PostgreSQL 17's banked SLRU ("simple least recently used"),
// and reads and writes PostgreSQL's segment files.
//
// A page is [PageSize] bytes, and a segment is the file of [SegmentPages]
// consecutive pages. The cache's buffers are split into small banks. A page can
// live only in the bank that its number selects, so finding it is one short
// scan whatever the cache's size, and the page evicted is the least recently
// used of that bank. The latest page is never evicted or truncated. It is the
// newest one in the files, until [Cache.Zero] or [Cache.SetLatest] names another.
//
// # Concurrency
//
// All methods may be called from many goroutines at once. Each bank has its own
// recency counter and, by default, its own lock, so hits in different banks
// write no common memory. No bank lock is held during I/O, and goroutines that
// miss the same page share one read.
//
// The function given to [Cache.View] or [Cache.Update] runs under the bank's
// lock. It should be brief, must not keep the slice, and must call no method of
// the cache but Stats and SetLatest. If it panics the lock is released.
//
// A folder may have only one cache that writes. [Open] refuses a second, with
// [ErrLocked], and so it does a folder of a running PostgreSQL server.
//
// # Durability
//
// A change is durable once a later [Cache.Flush] or [Cache.Close] has returned
// nil. Eviction may write it at any time before that, so a caller with a
// write-ahead log flushes the log first. Pages have no checksum, and a crash
// during a write may leave a page part old and part new. What a killed process
// left is durable on the same terms once it has been viewed, so a replay may
// skip the changes that it finds already made.
//
// A failed write loses nothing: the page stays in the cache, dirty. A failed
// sync is final: see [ErrSyncFailed].
package slru
