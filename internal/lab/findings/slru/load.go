package slru

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/bufmap/bufmap/internal/slrucore"
)

// The thread's two experiments, reduced to their traffic on the SLRUs. Both
// servers ran about 16,000 transactions a second, so a transaction that stays
// open for a second keeps that many later ones of interest.
const (
	// wordsPerPage is the number of parents or multixact offsets on a page.
	wordsPerPage = slrucore.PageSize / 4
	// membersPerPage is PostgreSQL's figure: it also stores a flag for each.
	membersPerPage = 1636

	// subtransWindow is two seconds of transactions: what a snapshot taken beside
	// the overflowing one, which sleeps for a second, may have to look up.
	subtransWindow = 16 * wordsPerPage
	// subtransSavepoints is the depth of that transaction. One starts each second.
	subtransSavepoints = 70
	subtransPeriod     = subtransWindow / 2

	// multixactWindow is the ten seconds for which the long transaction keeps
	// multixacts from being cleaned up.
	multixactWindow = 160_000
	// multixactMembers are a transaction's lock and its subtransaction's update.
	multixactMembers = 2
)

func wordAt(p []byte, i int64) uint32     { return binary.LittleEndian.Uint32(p[4*i:]) }
func setWord(p []byte, i int64, v uint32) { binary.LittleEndian.PutUint32(p[4*i:], v) }

// filledWith fills pages with the words of the given function.
func filledWith(perPage int64, word func(n int64) uint32) func(page int64, p []byte) {
	return func(page int64, p []byte) {
		for i := range perPage {
			setWord(p, i, word(page*perPage+i))
		}
	}
}

// subtransDepth is zero for a top-level transaction. The one numbered 1 in each
// period has the savepoints, each nested in the one before.
func subtransDepth(xid int64) int64 {
	if depth := xid%subtransPeriod - 1; depth > 0 && depth <= subtransSavepoints {
		return depth
	}
	return 0
}

// A subtransLog holds each transaction's parent, or zero.
type subtransLog struct{ *slrucore.Cache }

func openSubtransLog(r *rig, c slrucore.Config) (subtransLog, error) {
	cache, err := r.create(c, 0, subtransWindow/wordsPerPage, filledWith(wordsPerPage, func(xid int64) uint32 {
		if subtransDepth(xid) == 0 {
			return 0
		}
		return uint32(xid - 1)
	}))
	return subtransLog{cache}, err
}

// findTop is a visibility check under an overflowed snapshot: it follows a
// recent transaction's parents to the top.
func (l subtransLog) findTop(random uint64) error {
	xid := int64(random % subtransWindow)
	for top := xid; ; {
		var parent uint32
		err := l.View(top/wordsPerPage, func(p []byte) { parent = wordAt(p, top%wordsPerPage) })
		switch {
		case err != nil:
			return err
		case parent != 0:
			top = int64(parent)
		case top != xid-subtransDepth(xid):
			return fmt.Errorf("transaction %d has the wrong top, %d", xid, top)
		default:
			return nil
		}
	}
}

// A multixactLog is two caches: where each multixact's members start, and the
// members. An offset is stored plus one, so that zero means not yet written.
type multixactLog struct {
	offsets, members *slrucore.Cache

	mu   sync.Mutex
	next int64
}

func multixactOffset(multi int64) uint32 { return uint32(multi*multixactMembers + 1) }
func multixactMember(at int64) uint32    { return ^uint32(at) }

// openMultixactLog starts with a whole window. As in the thread, the members get
// twice the buffers of the offsets, which c describes.
func openMultixactLog(r *rig, c slrucore.Config) (*multixactLog, error) {
	l := &multixactLog{next: multixactWindow}
	var err error
	l.offsets, err = r.create(c, 0, l.next/wordsPerPage+1, filledWith(wordsPerPage, func(multi int64) uint32 {
		if multi >= l.next {
			return 0
		}
		return multixactOffset(multi)
	}))
	if err != nil {
		return nil, err
	}
	if c.BankSize == c.Buffers {
		c.BankSize *= 2
	}
	c.Buffers *= 2
	l.members, err = r.create(c, 0, l.next*multixactMembers/membersPerPage+1, filledWith(membersPerPage, multixactMember))
	return l, err
}

// transact makes a multixact, and reads the one that was on its row before.
func (l *multixactLog) transact(random uint64) error {
	multi, err := l.create()
	if err != nil {
		return err
	}
	return l.check(multi - 1 - int64(random%multixactWindow))
}

// allot gives out the next number, having made its pages.
func (l *multixactLog) allot() (multi int64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	multi = l.next
	l.next++
	if multi%wordsPerPage == 0 {
		err = l.offsets.Zero(multi / wordsPerPage)
	}
	if at := multi * multixactMembers; at%membersPerPage == 0 && err == nil {
		err = l.members.Zero(at / membersPerPage)
	}
	return multi, err
}

func (l *multixactLog) create() (int64, error) {
	multi, err := l.allot()
	if err != nil {
		return 0, err
	}
	at := multi * multixactMembers
	err = l.members.Update(at/membersPerPage, func(p []byte) {
		for i := range int64(multixactMembers) {
			setWord(p, at%membersPerPage+i, multixactMember(at+i))
		}
	})
	if err != nil {
		return 0, err
	}
	return multi, l.offsets.Update(multi/wordsPerPage, func(p []byte) {
		setWord(p, multi%wordsPerPage, multixactOffset(multi))
	})
}

func (l *multixactLog) check(multi int64) error {
	var offset, member uint32
	err := l.offsets.View(multi/wordsPerPage, func(p []byte) { offset = wordAt(p, multi%wordsPerPage) })
	if err != nil || offset == 0 { // another goroutine is still making it
		return err
	}
	at := int64(offset - 1)
	err = l.members.View(at/membersPerPage, func(p []byte) { member = wordAt(p, at%membersPerPage) })
	if err == nil && member != multixactMember(multi*multixactMembers) {
		err = fmt.Errorf("multixact %d has the wrong member, %d", multi, member)
	}
	return err
}

// readsPerTransaction counts the misses of both caches.
func (l *multixactLog) readsPerTransaction() float64 {
	return float64(l.offsets.Stats().Reads+l.members.Stats().Reads) / float64(l.next-multixactWindow)
}
