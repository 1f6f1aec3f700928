// Package filecache puts any number of slow sources behind one budget of memory:
// objects in a store, files behind HTTP range requests, a decrypting reader. A [File]
// is an [io.ReaderAt], for any number of goroutines. Package httpfile opens a URL as one.
//
// A source must not change while it is open, and must allow calls in parallel, as
// io.ReaderAt requires.
//
// # Terms
//
// An object is what the files of one name and size share. It is cut into pages, which
// one pool of package bufpool keeps for all objects. A call reads a span of neighbouring
// pages from a file's source: on demand, for a hint, or as a window, which reads ahead
// of a stream. A stream is a range of a file that has been read without a gap. A call
// is abandoned when a reader gives up on it.
//
// # Design
//
// The code cites these rules by number.
//
//  1. Each page of each object has a key of its own, which is never given out again.
//     So no page can be served for another object, whatever races with a Close.
//  2. A read first copies the pages that the pool has. If those are all, it has
//     taken no lock, and written to no memory that other readers use.
//  3. A call reads into a buffer of its own. So its length owes nothing to the
//     pool's size, no frame is held while a source takes its time, and a reader can
//     leave a call that cannot be cancelled. The pool is given copies, and only of a
//     call that succeeded.
//  4. A call is on its object's list until the pool has its pages, or another call
//     replaces it. So whoever holds the lock and finds a page in neither place may
//     call the source for it.
//  5. A read fails only by a call of its own. If one that it joined fails, which may
//     be for other pages or because another file was closed, it shares one more with
//     the other readers, and if that fails too it asks its own source.
//  6. Windows and hints are held back from the pool until they have been read, or their
//     memory is needed. So the reads of a stream are seen although hits are not, and the
//     pool's policy neither evicts a page before its first use, nor takes the small reads
//     of a scan for many uses.
//  7. A stream reads no further ahead than it has come.
//  8. Every call starts from the scheduler's queue, which keeps the bounds. A reader
//     waits for memory only behind the abandoned calls of its own file, or of files
//     opened earlier. So a file that is the source of another never waits for that one.
//
// One lock guards the objects, calls and streams of all files. It is never held while
// a source is called, or the pool is given pages.
package filecache
