// Package bufpool keeps a store's pages in a fixed amount of memory, for any number of
// goroutines. Its ancestor is PostgreSQL's buffer manager.
//
// A page is PageSize bytes of a [Store], named by a key. A frame is the memory for one
// page. A fetch is a call that needs a page now, such as View, Get or Create. Get and
// Create return a [Page], which pins the frame, and a pinned frame keeps its page.
//
// Read a page's bytes in [Pool.View], or under RLock or Lock. Change them under Lock, and
// call MarkDirty before Unlock. Unlock before Release, and keep no reference to the bytes
// after it. A change is durable once a [Pool.Flush] that began after its MarkDirty has
// returned nil. An engine with a log sets Config.FlushLog, and calls [Pool.Checkpoint].
//
// When a page needs a frame, the [Policy] chooses another to evict. If that is dirty, the
// background writer takes it over, and the fetch goes on to the next choice. A [Ring] keeps
// a scan or a bulk load to a few frames.
//
// To read the code, begin with the protocol in package internal/frames, and then hit.go.
package bufpool
