package direct

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/bufmap/bufmap/internal/key"
)

// A directory numbers the files that have entries. Numbers are given from one up,
// and the last to come back goes out first, so they stay few and in a row: that is
// what keeps the files' runs apart in the array.
type directory[K comparable] struct {
	split  key.Splitter[K]
	hasher key.Hasher[K] // always the default
	// index is an open-addressed table of numbers, at most a quarter full. A cell has
	// a number in its low bits, and above it the count of D6.
	index []uint32
	shift uint8 // takes a hash to its cell
	// records has, for each number, a version and then the words of a file.
	records []uint64
	// pins are apart from the records, so that writers leave readers' caches alone.
	pins []atomic.Int32
	*ledger
}

// A ledger is what changes when a file comes or goes. Its lock also covers every
// write to the index and the records.
type ledger struct {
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
	// A count of passes that reaches maxPasses sticks, which changes no result.
	onePass   = 1 << numberBits
	maxPasses = 1<<32 - onePass
)

// withRoom returns an empty directory like d, for a power of two of numbers.
func (d *directory[K]) withRoom(numbers int) directory[K] {
	return directory[K]{
		split:   d.split,
		hasher:  d.hasher,
		index:   make([]uint32, cellsPerFile*numbers),
		shift:   uint8(bits.LeadingZeros64(uint64(cellsPerFile*numbers - 1))),
		records: make([]uint64, numbers*int(d.width())),
		pins:    make([]atomic.Int32, numbers),
		ledger:  new(ledger),
	}
}

// width returns the number of words in a record. It is a constant for each K.
func (*directory[K]) width() uintptr { return 1 + (unsafe.Sizeof(*new(K))+7)/8 }

// field returns word i of a record.
func (d *directory[K]) field(number uint32, i uintptr) *uint64 {
	return at(d.records, uintptr(number)*d.width()+i)
}

func (d *directory[K]) version(number uint32) uint64 { return atomic.LoadUint64(d.field(number, 0)) }

// file returns what a record holds, which may be torn (D5).
func (d *directory[K]) file(number uint32) key.Words {
	var w [4]uint64
	for i := range d.width() - 1 {
		w[i] = atomic.LoadUint64(d.field(number, 1+i))
	}
	return key.Words{A: w[0], B: w[1], C: w[2], D: w[3]}
}

// A record is a view of a record's words. Only those that K reaches may be used.
type record[K comparable] struct{ version uint64 }

func (d *directory[K]) record(number uint32) *record[K] {
	return (*record[K])(unsafe.Add(unsafe.Pointer(unsafe.SliceData(d.records)), uintptr(number)*8*d.width()))
}

// differs is zero if the record holds the given file.
func (r *record[K]) differs(file key.Words) (diff uint64) {
	diff = atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 8))) ^ file.A
	if unsafe.Sizeof(*new(K)) > 8 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 16))) ^ file.B
	}
	if unsafe.Sizeof(*new(K)) > 16 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 24))) ^ file.C
	}
	if unsafe.Sizeof(*new(K)) > 24 {
		diff |= atomic.LoadUint64((*uint64)(unsafe.Add(unsafe.Pointer(r), 32))) ^ file.D
	}
	return
}

// first returns the cell at which the search for a hash begins.
func (d *directory[K]) first(hash uint64) uintptr { return uintptr(hash >> (d.shift % 64)) }

func (d *directory[K]) next(cell uintptr) uintptr { return (cell + 1) & uintptr(len(d.index)-1) }

func (d *directory[K]) cell(i uintptr) uint32 { return atomic.LoadUint32(at(d.index, i)) }

// find returns a file's number and the version that is to vouch for it (D5), or
// noFile. [Map.Lookup] repeats its first step.
func (d *directory[K]) find(file key.Words) (number uint32, version uint64) {
	i := d.first(d.hasher.Sum(file))
	for range d.index { // Every cell could count a pass, so a search ends after one lap.
		cell := d.cell(i)
		r := d.record(cell & numberMask)
		if version = atomic.LoadUint64(&r.version); version%2 == 1 && r.differs(file) == 0 {
			pause[K](afterRecord)
			return cell & numberMask, version
		}
		if cell < onePass { // D6
			break
		}
		i = d.next(i)
	}
	return noFile, 0
}

// tryPin pins a file that find returned, unless it has lost its last pin since.
func (d *directory[K]) tryPin(number uint32, version uint64) bool {
	for pins := &d.pins[number]; ; {
		n := pins.Load()
		if n == 0 { // Only open may raise it, since unpin counts on a zero under the lock.
			return false
		}
		if pins.CompareAndSwap(n, n+1) {
			break
		}
	}
	if d.version(number) != version { // We have pinned the number's next owner.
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
	if number, _ = d.find(file); number != noFile {
		d.pins[number].Add(1)
		return number
	}
	switch {
	case d.free != noFile:
		number = d.free
		d.free = uint32(atomic.LoadUint64(d.field(number, 1)))
	case int(d.given)+1 < len(d.pins):
		d.given++
		number = d.given
	default:
		return noFile
	}
	words := [...]uint64{file.A, file.B, file.C, file.D}
	for i := range d.width() - 1 {
		atomic.StoreUint64(d.field(number, 1+i), words[i])
	}
	d.reindex(file, noFile, number, onePass)
	d.pins[number].Store(1)
	pause[K](beforeOpening)
	atomic.AddUint64(d.field(number, 0), 1) // D5, D6
	return number
}

// unpin gives up a pin, and with the last the file's number (D4).
func (d *directory[K]) unpin(number uint32) {
	if d.pins[number].Add(-1) != 0 {
		return
	}
	pause[K](beforeClosing)
	d.Lock()
	defer d.Unlock()
	// By now the file may be pinned again, or closed, or the number another's.
	if d.pins[number].Load() != 0 || d.version(number)%2 == 0 {
		return
	}
	atomic.AddUint64(d.field(number, 0), 1) // D5, D6
	d.reindex(d.file(number), number, noFile, 1<<32-onePass)
	atomic.StoreUint64(d.field(number, 1), uint64(d.free))
	d.free = number
}

// reindex replaces the first old number on a file's path, and adds to the count
// of each cell before it (D6).
func (d *directory[K]) reindex(file key.Words, old, number, passes uint32) {
	for i := d.first(d.hasher.Sum(file)); ; i = d.next(i) {
		switch cell := d.cell(i); {
		case cell&numberMask == old:
			atomic.StoreUint32(&d.index[i], cell&^numberMask|number)
			return
		case cell < maxPasses:
			atomic.StoreUint32(&d.index[i], cell+passes)
		}
	}
}
