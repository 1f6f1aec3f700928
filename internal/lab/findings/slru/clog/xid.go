package clog

import (
	"strconv"

	"github.com/bufmap/bufmap/internal/slrucore"
)

// An XID is the number of a transaction.
type XID uint32

// FirstXID is the lowest number given out, at the start and after each
// wraparound. PostgreSQL reserves those below it.
const FirstXID XID = 3

const (
	statusBits = 2
	statusMask = 1<<statusBits - 1
	perByte    = 8 / statusBits
	perPage    = slrucore.PageSize * perByte
	pages      = 1 << 32 / perPage
)

// Page returns the page that holds the transaction's status.
func (x XID) Page() int64 { return int64(x / perPage) }

// startsPage reports whether x is the first number given out on its page.
func (x XID) startsPage() bool { return x%perPage == 0 || x == FirstXID }

func (x XID) next() XID { return max(x+1, FirstXID) }

func (x XID) place() (index, shift XID) { return x % perPage / perByte, x % perByte * statusBits }

func (x XID) statusIn(page []byte) Status {
	index, shift := x.place()
	return Status(page[index] >> shift & statusMask)
}

func (x XID) setIn(page []byte, s Status) {
	index, shift := x.place()
	page[index] = page[index]&^(statusMask<<shift) | byte(s)<<shift
}

// clearOnwardIn makes x and the rest of its page InProgress.
func (x XID) clearOnwardIn(page []byte) {
	index, shift := x.place()
	page[index] &= 1<<shift - 1
	clear(page[index+1:])
}

// precedes orders pages round the circle. Of two pages half a circle apart,
// each has transactions before and after the other's, so neither precedes.
func precedes(a, b int64) bool {
	ahead := (b - a) & (pages - 1)
	return ahead > 0 && ahead < pages/2
}

// A Status is what has become of a transaction.
type Status uint8

// The statuses, with PostgreSQL's values.
const (
	InProgress Status = iota
	Committed
	Aborted
	// SubCommitted marks a subtransaction whose parent is committing.
	SubCommitted
)

// String returns the status in the words of pg_xact_status.
func (s Status) String() string {
	if s > SubCommitted {
		return "Status(" + strconv.Itoa(int(s)) + ")"
	}
	return [...]string{"in progress", "committed", "aborted", "sub-committed"}[s]
}

func (s Status) final() bool { return s == Committed || s == Aborted }
