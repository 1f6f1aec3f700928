//go:build !purego && !race

package optimistic

import (
	"math/bits"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping"
)

var hasKernel = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// nearBuckets is the size below which a table stays so near the CPU that the kernel
// gains nothing by prefetching.
const nearBuckets = 1 << 11 //nolint:unused // by kernel_amd64.s

// A batch is what the kernel's passes hand to each other. It has plain addresses,
// so the tables must be kept alive while it is in use.
//
//nolint:unused // Only kernel_amd64.s reads some of the fields.
type batch struct {
	hashes [batchSize]uint64
	// headers are the homes' headers.
	headers [batchSize]uintptr
	// entries are the homes' first entries, and then the first that match.
	entries [batchSize]uintptr
	// states are the homes' states from before their control bytes were read (O3).
	states [batchSize]uint64
	slots  [batchSize]mapping.Slot
}

// noEntry stands for the entry of a key that matches no control byte. At any width
// its slot is NoSlot.
var noEntry = [5]uint64{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1} //nolint:unused // by kernel_amd64.s

// lookupByKernel looks up a batch in passes of assembly, which are the first step of
// find without its branches. The few keys that those leave open go to find.
func (c *core[K]) lookupByKernel(v *view[K], keys []K, slots []mapping.Slot) {
	var b batch
	var open uint64
	if c.hasher.Func == nil {
		c.hasher.SumEach(keys, b.hashes[:])
		open = v.run(&b, len(keys), unsafe.Pointer(&keys[0]), unsafe.Sizeof(keys[0]))
	} else {
		var words [batchSize]key.Words
		for i, k := range keys {
			w, h := c.split(k)
			words[i], b.hashes[i] = w, uint64(h)
		}
		open = v.run(&b, len(keys), unsafe.Pointer(&words), unsafe.Sizeof(words[0]))
	}
	for ; open != 0; open &= open - 1 {
		i := bits.TrailingZeros64(open)
		h := hash[K](b.hashes[i])
		b.slots[i], _ = v.tableOf(h).find(c.hasher.Clear(key.Load(keys[i])), h)
	}
	runtime.KeepAlive(v)
	copy(slots, b.slots[:]) // only now, since slots may be the keys' own memory
}

// run sets the slots of n keys that have been hashed, and returns the set of those that
// it could not settle. The keys have no padding, and lie stride bytes apart.
func (v *view[K]) run(b *batch, n int, keys unsafe.Pointer, stride uintptr) (open uint64) {
	absent := matchAVX2(b, n, &v.tables[0].arrays, &v.tables[1].arrays, v.boundary)
	pause[K](afterControl)
	unconfirmed := compareKeys(b, n, keys, stride, (unsafe.Sizeof(*new(K))+3)/4)
	return bits.Reverse64(unconfirmed) >> (batchSize - n) &^ absent
}

// matchAVX2 fills in headers, entries and states, for four keys at a time. It returns
// the set of the keys that the headers prove absent, with stray bits from n up.
//
//go:noescape
func matchAVX2(b *batch, n int, old, successor *arrays, boundary uint64) (absent uint64)

// compareKeys sets slots from entries. It returns the set of the keys that differ from
// their entries or whose states have changed, with the last key in bit 0.
//
//go:noescape
func compareKeys(b *batch, n int, keys unsafe.Pointer, stride, lanes uintptr) (unconfirmed uint64)
