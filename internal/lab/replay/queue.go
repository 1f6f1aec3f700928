package replay

import "github.com/bufmap/bufmap/internal/hugepage"

// queues keeps numbered items in a few queues, each item in one at most. A queue
// is a circular list through a head of its own, which lies past the items.
type queues struct {
	links   []link
	lengths []int
}

type link struct{ older, newer uint32 }

func newQueues(items, count int) queues {
	q := queues{hugepage.Make[link](items + count), make([]int, count)}
	for queue := range count {
		head := q.head(queue)
		q.links[head] = link{head, head}
	}
	return q
}

func (q *queues) head(queue int) uint32   { return uint32(len(q.links) - 1 - queue) }
func (q *queues) oldest(queue int) uint32 { return q.links[q.head(queue)].newer }

func (q *queues) push(queue int, item uint32) {
	head := q.head(queue)
	newest := q.links[head].older
	q.links[item] = link{older: newest, newer: head}
	q.links[newest].newer, q.links[head].older = item, item
	q.lengths[queue]++
}

func (q *queues) remove(queue int, item uint32) {
	l := q.links[item]
	q.links[l.older].newer, q.links[l.newer].older = l.newer, l.older
	q.lengths[queue]--
}
