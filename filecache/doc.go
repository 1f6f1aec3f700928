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
// of a stream. A stream is the range of an object that one scan has gone through. A call
// is abandoned when its last reader gives up on it, or its file is closed.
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
//  4. A call is listed until the pool has its pages, unless it fails or a reader gives
//     up on it. So whoever holds the lock and finds a page neither listed nor in the
//     pool may call the source for it.
//  5. A read fails only by a call of its own. If one that it joined fails, which may
//     be for other pages or because another file was closed, it shares one more with
//     the other readers, and if that fails too it asks its own source.
//  6. Windows and hints are held back from the pool until they have been read, or their
//     memory is needed. So a stream sees its reads, which as hits it would not. And the
//     pool's policy neither evicts a page before its first use, nor takes the small reads
//     of a scan for many uses.
//  7. A stream reads ahead by no more than it has read, less what it has skipped. After
//     40 pages read and 10 skipped it may be 30 ahead, and has then fetched 80. One that
//     skips no more than it reads may always be ahead by a quarter of what it has read.
//  8. Once a cache's abandoned calls number 256 or hold Config.Bytes, a file that has two
//     of them is stalled: it makes no new call, except for a reader that cannot give up.
//     So a read waits only for its own file's source, or for a call that it shares by name.
//
// One lock guards the objects, calls and streams of all files. It is never held while
// a source is called, or the pool is given pages.
//
// read.go is a read from top to bottom, call.go the life of a call, and scheduler.go
// the order and the bounds of calls. stream.go finds scans, and readahead.go serves them.
package filecache
