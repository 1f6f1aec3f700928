// Package frames keeps the state of a buffer pool's frames: who may use one, and what
// is being done with it. It does no I/O, and chooses no page to evict.
//
// # Terms
//
// A frame is the memory for one page, with a header. A pin keeps the page in its frame. A
// fetch is a call of the pool that needs a page now. A claim is the sole right to a frame's
// key and to its entry in the mapper. It is short, and never spans I/O. A mapper with banks
// may refuse a key, whose conflicts are then the frames of its bank.
//
// # A frame's life
//
// transition.go has every step of this drawing. Unread is mapped, not valid, and with no read under way.
//
//	              evicted, or moved in
//	            +-----------------------------+
//	            v                             v
//	empty --> claimed --------> reading --> clean <---------+
//	  ^        |  |              ^   ^        |             |
//	  |        |  +--> queued ---+   | fails, v             |
//	  |        |         |           v retry dirty <--> writing
//	  |   gets |         +------> unread
//	  | no page|          cancelled  |
//	  |        v                     |
//	  +---- dropped <----------------+   and from any phase that has a page
//
// # The pin protocol
//
// A lookup has ended before its frame is pinned, so by then the frame may hold another
// page. This package and bufpool cite these rules by number.
//
//  1. Pins and flags share one atomic word. A frame's key is read only while the frame
//     is pinned, claimed, viewed or in I/O.
//  2. A hit pins, then checks that the frame is valid and holds the key. If not, it
//     unpins and looks again.
//  3. Eviction writes a dirty frame first, then claims it, clean and unpinned. Only the
//     claimant deletes its mapping.
//  4. The claim is held until Insert returns Inserted, or the frame could be taken for
//     another page and be mapped under both keys. Then the frame is published.
//  5. On Exists the frame is freed and the fetch looks again. On Full a conflicting frame
//     is evicted.
//  6. A frame on a list or in a queue may have been reused by the time that it is taken,
//     so it is checked again. Whoever leaves a frame empty puts it on the freelist.
//  7. A hit on a frame that is reading waits. After a failed read a waiter takes over, or
//     the last to unpin unmaps the frame.
//  8. A drop flags the frame, discards its changes and waits for its I/O. A dropped page
//     is never served or written, and the last to unpin frees its frame. It stays mapped
//     exactly until its I/O ends: so an old write cannot land on a new page of the same
//     key, and an old pin does not hold that page up.
//  9. A flush waits for writes in flight before it syncs. Any write that began after the
//     flush serves it, if that succeeds.
//  10. The pool's own work on a frame (a claim, a read, a write) ends whatever its callers
//     do. So a fetch may wait for it, where it would fail if callers held every frame.
//
// A pin is a write to the header, which cores then pass to and fro. So a View sets a hazard
// pointer to the frame instead, in a cache line of its own goroutine's, while the frame has a
// reader bias, as in the BRAVO lock. Rules 11, 13 and 14 each write one word and then read
// the other side's, so at least one side sees the other.
//
//  11. A View sets its hazard pointer. It then checks that the frame's lock has no writer,
//     and after that that the frame is valid and biased and holds the key. If not, or if
//     its entry in the hazard table is taken, it pins and locks.
//  12. The bias is set only under a pin and the read lock. It stays until a writer or a
//     claimant has found no hazard pointer to the frame.
//  13. A writer takes the lock, then waits for the hazard pointers to go. From the moment
//     that it asks for the lock, later Views queue for that, so they cannot starve it.
//  14. Whoever claims a biased frame for reuse then looks for hazard pointers, and if there
//     is one cancels the claim. This holds for a dropped page's frame too.
//
// A shrink adds two rules.
//
//  15. It lowers the table's size, and then claims each frame beyond it once, before it
//     releases their memory. Whoever claims a frame for a new page then checks that it is
//     within the size.
//  16. It moves only clean pages, and only to lower frames, by a Delete and an Insert.
//     Between those a fetch may miss the page and read it again. No write or Put may finish
//     there, and no drop look a key up, so the copy that is moving cannot go stale.
//
// # Lock order
//
// A goroutine waits only for what comes later in this list than all that it holds.
//
//  1. The mutexes of Close and of Resize.
//  2. Page locks, in an order of the caller's choosing. A Create takes its page's while the
//     frame is reading, when only the pool can have it, and only for a moment.
//  3. The head of bufpool's queue of fetches that wait for a frame; the mutex for Sync.
//  4. A frame's drain, which holds back fetches. Its holder waits for pins only briefly.
//  5. A frame's read or write; then the locks of the store and the log.
//  6. Claims. Nobody who has one waits for another.
//  7. The lock that a shrink holds while a page moves.
//  8. The mapper's locks; a batch's lock, then the policy's; and the mutexes of the lists,
//     the queues and the condition variables, none of which is held with another.
//
// From the third on, a page lock is only ever tried, so a goroutine may fetch one page while
// it has another locked. A page is written from a copy, so a write holds no page lock.
package frames
