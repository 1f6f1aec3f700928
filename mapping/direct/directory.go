package direct

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/bufmap/bufmap/internal/key"
	"github.com/bufmap/bufmap/mapping/internal/common"
)

// A directory numbers the files that have entries. Numbers are given from one up,
// and the last to come back goes out first, so they stay few and in a row: that is
// what keeps the files' runs apart in the array.
type directory[K comparable] struct {
	split  key.Splitter[K]
	hasher key.Hasher[K] // always the default
	// index is an open-addressed table of numbers, a quarter full at most, or half with
	// shortcuts. A cell has a number in its low bits, then the flag of a shortcut, and then
	// the count of D6.
	index []uint32
	shift uint8 // takes a hash to its cell
	// records leads to a record for each number.
	records *record[K]
	// pins are apart from the records, so that writers leave readers' caches alone.
	pins []int32
	*allocator
}

// An allocator is what changes when a file comes or goes. Its lock also covers every
// write to the index and the records.
type allocator struct {
	sync.Mutex
	// given is the highest number ever given.
	given uint32
	// free is the last number that came back. Its record holds the one before.
	free uint32
	_    [48]byte // the rest of a cache line
}

const (
	// noFile is never given, so its record's version is always even.
	noFile = 0

	cellsPerFile = 4
	numberBits   = 22
	maxFiles     = 1 << numberBits
	numberMask   = maxFiles - 1
	// shortcut marks a second copy of a number, in its file's first cell.
	shortcut = 1 << numberBits
	// A count of passes that reaches maxPasses sticks, which changes no result.
	onePass   = 2 * shortcut
	maxPasses = 1<<32 - onePass
)

// withRoom returns an empty directory like d, for a power of two of numbers.
func (d *directory[K]) withRoom(numbers int) directory[K] {
	return directory[K]{
		split:     d.split,
		hasher:    d.hasher,
		index:     make([]uint32, cellsPerFile*numbers),
		shift:     uint8(bits.LeadingZeros64(uint64(cellsPerFile*numbers - 1))),
		records:   newRecords[K](numbers),
		pins:      make([]int32, numbers),
		allocator: new(allocator),
	}
}

func (d *directory[K]) bytes() int64 {
	return common.Bytes(d.index) + common.Bytes(d.pins) + 8*int64(len(d.pins)*recordWords[K]())
}

// first returns the cell at which a file's probe sequence in the index begins. Its hash
// is a sum of multiples, which is quick, and spreads files that are numbered in a row
// better than chance would. Some strides defeat it, so the sequence goes on from a hash
// that none does.
func (d *directory[K]) first(file key.Words) uintptr {
	// Each half of a factor is the fraction of an irrational number, for one lane.
	const a, b, c, e = 0x6a09e667_bb67ae85, 0x9e3779b9_a54ff53b, 0x510e527f_9b05688d, 0x5be0cd19_cbbb9d5d
	return uintptr((file.A*a + file.B*b + file.C*c + file.D*e) >> (d.shift % 64))
}

// later returns the cell that the sequence reaches after one or more steps.
func (d *directory[K]) later(file key.Words, steps int) uintptr {
	return (uintptr(d.hasher.Sum(file)) + uintptr(steps)) & uintptr(len(d.index)-1)
}

func (d *directory[K]) cell(i uintptr) uint32 { return atomic.LoadUint32(at(d.index, i)) }

// find returns a file's number and the version that is to vouch for it (D5), or noFile.
// far is set if the number is not in the file's first cell. [Map.Lookup] repeats its
// first step.
func (d *directory[K]) find(file key.Words) (number uint32, version uint64, far bool) {
	cell := d.cell(d.first(file))
	for steps := 1; ; steps++ {
		r := d.record(cell & numberMask)
		version = r.version()
		pause[K](afterVersion)
		if r.differs(file) == 0 && version%2 == 1 && r.version() == version { // D5
			pause[K](afterRecord)
			return cell & numberMask, version, steps > 1
		}
		// Every cell could count a pass (D6), so a search also ends after one lap.
		if cell < onePass || steps > len(d.index) {
			return noFile, 0, false
		}
		cell = d.cell(d.later(file, steps))
	}
}

// mayTake reports whether a file may have cell i, its first. It may take that from a file
// of under half its size, so that equals do not trade it, and only if it is that file's
// first cell too (D6).
func (d *directory[K]) mayTake(i uintptr, number uint32) bool {
	holder := d.cell(i) & numberMask
	if holder == noFile {
		return true
	}
	smaller := holder != number && atomic.LoadInt32(&d.pins[holder]) < atomic.LoadInt32(&d.pins[number])/2
	return smaller && d.first(d.record(holder).file()) == i
}

// addShortcut copies a pinned file's number to its first cell, if it may. That is the only
// cell that [Map.Lookup] tries without a call, so otherwise a catalog of one page that
// took it earlier would slow every lookup in a large file.
func (d *directory[K]) addShortcut(file key.Words, number uint32) {
	i := d.first(file)
	if !d.mayTake(i, number) { // The usual answer takes no lock.
		return
	}
	d.Lock()
	defer d.Unlock()
	if !d.mayTake(i, number) {
		return
	}
	if holder := d.cell(i) & numberMask; holder != noFile && d.cell(i)&shortcut == 0 {
		d.reindex(d.record(holder).file(), noFile, holder, 1) // D6
	}
	pause[K](beforeShortcut)
	atomic.StoreUint32(&d.index[i], d.cell(i)&^numberMask|shortcut|number)
}

// tryPin pins a file that find returned, unless it has lost its last pin since.
func (d *directory[K]) tryPin(number uint32, version uint64) bool {
	for pins := &d.pins[number]; ; {
		n := atomic.LoadInt32(pins)
		if n == 0 { // Only open may raise it, since unpin counts on a zero under the lock.
			return false
		}
		if atomic.CompareAndSwapInt32(pins, n, n+1) {
			break
		}
	}
	if d.record(number).version() != version { // We have pinned the number's next owner.
		d.unpin(number)
		return false
	}
	return true
}

// open pins a file, and first gives it a number if it has none. It returns noFile
// if there is no number left.
func (d *directory[K]) open(file key.Words) (number uint32) {
	d.Lock()
	defer d.Unlock()
	if number, _, _ = d.find(file); number != noFile {
		atomic.AddInt32(&d.pins[number], 1)
		return number
	}
	switch {
	case d.free != noFile:
		number = d.free
		d.free = uint32(d.record(number).file().A)
	case int(d.given)+1 < len(d.pins):
		d.given++
		number = d.given
	default:
		return noFile
	}
	r := d.record(number)
	r.setFile(file)
	d.reindex(file, noFile, number, 1)
	atomic.StoreInt32(&d.pins[number], 1)
	pause[K](beforeOpening)
	r.advance() // D5, D6
	return number
}

// unpin gives up a pin, and with the last the file's number (D4).
func (d *directory[K]) unpin(number uint32) {
	if atomic.AddInt32(&d.pins[number], -1) != 0 {
		return
	}
	pause[K](beforeClosing)
	d.Lock()
	defer d.Unlock()
	// By now the file may be pinned again, or closed, or the number another's.
	r := d.record(number)
	if atomic.LoadInt32(&d.pins[number]) != 0 || r.version()%2 == 0 {
		return
	}
	r.advance() // D5, D6
	file := r.file()
	if i := d.first(file); d.cell(i)%onePass == shortcut|number {
		atomic.StoreUint32(&d.index[i], d.cell(i)-(shortcut|number))
	}
	d.reindex(file, number, noFile, -1)
	r.setFile(key.Words{A: uint64(d.free)})
	d.free = number
}

// reindex replaces the first old number in a file's probe sequence, and changes the
// count of each cell before it (D6).
func (d *directory[K]) reindex(file key.Words, old, number uint32, change int) {
	for i, steps := d.first(file), 1; ; i, steps = d.later(file, steps), steps+1 {
		switch cell := d.cell(i); {
		case cell&numberMask == old:
			atomic.StoreUint32(&d.index[i], cell&^numberMask|number)
			return
		case cell < maxPasses:
			atomic.StoreUint32(&d.index[i], cell+uint32(change)*onePass)
		}
	}
}
