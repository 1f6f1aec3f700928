// Package filecache puts any number of slow [io.ReaderAt]s behind one budget of
// memory: objects in a store, files behind HTTP range requests, a decrypting
// reader. A [File] is an io.ReaderAt itself, for any number of goroutines.
//
// A source must not change while it is open, and must allow calls in parallel, as
// io.ReaderAt requires.
//
// # Terms
//
// A file is cut into pages, which one pool of package bufpool keeps for all files.
// A flight is one call of a source, for a span of neighbouring pages. A stream is
// a reader that goes through a file in order, and a window is a flight that reads
// ahead for one.
//
// # Design
//
// The code cites these rules by number.
//
//  1. Each page of each file has a key of its own, which is never given out again.
//     So no page can be served to another file, whatever races with a Close.
//  2. A read first copies the pages that the pool has. If those are all, it has
//     taken no lock, and written to no memory that other readers use.
//  3. A flight reads into a buffer of its own. So its length owes nothing to the
//     pool's size, no frame is held while a source takes its time, and a reader can
//     leave a call that cannot be cancelled. The pool is given copies, and only of a
//     flight that succeeded.
//  4. A flight is on its file's list until the pool has its pages. So whoever holds
//     the lock and finds a page in neither place may call the source for it.
//  5. A read fails only by a flight of its own. If one that it joined fails, which
//     may be for other pages, it asks the source itself.
//  6. A window is held back from the pool until its stream has passed. So the reads
//     of a stream are seen although hits are not, and the pool's policy takes each
//     page of a scan as used once, however small the reads.
//
// One lock guards the flights and streams of all files. It is never held while a
// source is called.
package filecache
