package clog

import "github.com/bufmap/bufmap/internal/slrucore"

// An XID is the number of a transaction.
type XID int64

// FirstXID is the lowest number given out. PostgreSQL reserves those below it.
const FirstXID XID = 3

const (
	statusBits = 2
	statusMask = 1<<statusBits - 1
	perByte    = 8 / statusBits
	perPage    = slrucore.PageSize * perByte
)

// Page returns the page that holds the transaction's status.
func (x XID) Page() int64 { return int64(x / perPage) }

// startsPage reports whether x is the first number given out on its page.
func (x XID) startsPage() bool { return x%perPage == 0 || x == FirstXID }

func (x XID) place() (index, shift XID) { return x % perPage / perByte, x % perByte * statusBits }

func (x XID) statusIn(page []byte) Status {
	index, shift := x.place()
	return Status(page[index] >> shift & statusMask)
}

func (x XID) setIn(page []byte, s Status) {
	index, shift := x.place()
	page[index] = page[index]&^(statusMask<<shift) | byte(s)<<shift
}

// A Status is what has become of a transaction.
type Status uint8

// The statuses, with PostgreSQL's values.
const (
	InProgress Status = iota
	Committed
	Aborted
)
