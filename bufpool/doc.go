// Package bufpool keeps a store's pages in a fixed amount of memory, for any
// number of goroutines. It finds them through any [mapping.Shared] mapper.
//
// # Terms
//
// A page is PageSize bytes of a [Store], named by a key. A frame is the memory
// for one page, with a header. A fetch is a call of View, Get, Create or
// CreateLocked. All but View return a [Page], which pins the frame, and a pinned
// frame keeps its page. A page is dirty from MarkDirty until the store has the change.
//
// The [Policy] nominates the frames to reuse, which are called cold. A background
// writer asks it ahead of need: it writes cold frames that are dirty and puts
// them on the freelist.
//
// # Using a page
//
// Read a page's bytes in [Pool.View], or under RLock or Lock. Change them under
// Lock, and call MarkDirty before Unlock. Unlock before Release, and keep no
// reference to the bytes after it. A change is durable once a [Pool.Flush] that
// began after its MarkDirty has returned nil.
//
// # The pin protocol
//
// A lookup has ended before its frame is pinned, so by then the frame may hold
// another page. A claim is the sole right to change what a frame holds. The
// code cites these rules by number.
//
//  1. Pins and flags share one atomic word. A frame's key is read only while the
//     frame is pinned, claimed or viewed.
//  2. A hit pins, which fails on a claimed frame, then checks that the frame is
//     valid and holds the key. If not, it unpins and retries.
//  3. Eviction writes a dirty frame first, then claims it, clean and unpinned.
//     Only the claimant deletes its mapping.
//  4. The claim is held until Insert returns Inserted. Then the frame is
//     published: pinned and loading, or queued for a prefetch.
//  5. On Exists the frame is freed and the fetch retried. On Full a conflicting
//     frame is evicted.
//  6. Freelist entries are hints, checked again when taken.
//  7. A hit on a loading frame waits. After a failed read a waiter takes over,
//     or the last to unpin claims the frame and unmaps it. Nobody waits through
//     more than two failures. A read whose caller gives up while others wait is
//     handed on to a goroutine of the pool's.
//  8. A drop marks the frame dead, discards its changes and waits for its I/O.
//     A dead frame is never served or written, and the last to unpin frees it.
//     It stays mapped exactly until its I/O ends: so an old write cannot land
//     on a new page of the same key, and an old pin does not hold that page up.
//  9. Flush waits for writes in flight before it syncs.
//  10. The pool's own pins (the background writer's, a flush's, a prefetch's, a
//     drop's) cause a wait, never [ErrAllPinned].
//
// A pin is a write to the header, which cores then pass to and fro. So View posts
// the frame's number on a board instead, in a cache line of its own goroutine's,
// as hazard pointers and the BRAVO lock do. Rules 11, 13 and 14 each write one
// word and then read the other side's, so at least one side sees the other.
//
//  11. A viewer posts, then checks that the frame is valid and open and holds the
//     key. If not, or if its place on the board is taken, it pins and locks.
//  12. A frame is opened only under a pin and its read lock. It stays open until
//     somebody has closed it and found no post of it.
//  13. A writer takes the lock, closes the frame, then waits for its posts to go.
//     Later viewers queue for the lock, so they cannot starve it.
//  14. Whoever claims an open frame to reuse it then looks for its posts, and if
//     there is one gives the claim up. This holds for a dropped page's frame too.
//  15. A shrink lowers the pool's size, and then claims each frame beyond it once,
//     before it releases their memory. Whoever claims a frame for a new page then
//     checks that it is within the size.
//
// # Locks
//
// Page locks come first, in an order of the caller's choosing. The mapper's
// locks and the pool's own come after, and are held one at a time. A page is
// written from a copy, so the pool holds no page lock, and none of the mapper's,
// while it calls the store or the log. Eviction only ever tries a page lock, so
// a goroutine may fetch one page while it has another locked.
package bufpool
