// Package ordered has release stores, for a writer that holds a lock and whose
// readers take none.
//
// A reader that sees a release store, by an atomic load, sees all that the writer
// did before it. Go has only sequentially consistent stores, and on amd64 each of
// those is a locked instruction. There an ordinary MOV is a release store already,
// so this package does the MOV in assembly, where the compiler cannot reorder it.
// Other processors, and builds with -race or purego, use sync/atomic.
//
// Unlike an atomic store, a release store may be passed by a later load of the same
// goroutine. A protocol in which two sides each store and then load needs a locked
// instruction in between. So does a write that must have taken effect when it returns.
package ordered
