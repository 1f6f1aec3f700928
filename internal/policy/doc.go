// Package policy chooses which page a buffer pool evicts. The pool and the
// laboratory run the same code.
//
// A hit never calls a policy. It raises its frame's mark, in [Marks], and once
// that is at its ceiling it writes nothing at all. A policy reads the marks when
// a frame is needed, and nominates one. A nomination is advice: the pool may find
// the frame pinned by then, or fail to write it, and ask for another.
package policy
