package pgtables

import (
	"math/bits"

	"github.com/bufmap/bufmap/mapping"
)

const (
	segmentSize = 256 // buckets
	batchSize   = 32  // elements allocated at once
)

// A Dynahash is a chained table that splits one bucket at a time, so as to keep
// one entry a bucket. Its entries never move.
type Dynahash[K comparable, V any] struct {
	keys      Callbacks[K]
	directory []*[segmentSize]*element[K, V]
	// A hash picks its bucket under highMask, or under lowMask if that bucket is
	// past the last.
	lastBucket, highMask, lowMask uint32
	entries                       int
	free                          *element[K, V]
}

type element[K comparable, V any] struct {
	next *element[K, V]
	hash uint32
	_    uint32 // C aligns the entry that follows this header.
	key  K
	data V
}

// NewDynahash returns a table with a bucket for each of capacity entries.
func NewDynahash[K comparable, V any](capacity int, keys Callbacks[K]) *Dynahash[K, V] {
	buckets := uint32(1) << bits.Len(uint(max(capacity, 1)-1))
	t := &Dynahash[K, V]{keys: keys, lastBucket: buckets - 1, lowMask: buckets - 1, highMask: 2*buckets - 1}
	for range t.lastBucket/segmentSize + 1 {
		t.directory = append(t.directory, new([segmentSize]*element[K, V]))
	}
	return t
}

func (t *Dynahash[K, V]) head(hash uint32) **element[K, V] {
	bucket := hash & t.highMask
	if bucket > t.lastBucket {
		bucket &= t.lowMask
	}
	return &t.directory[bucket/segmentSize][bucket%segmentSize]
}

// search returns the link to the key's element, or else the nil that ends its
// chain, and the key's hash.
func (t *Dynahash[K, V]) search(key *K) (link **element[K, V], hash uint32) {
	hash = t.keys.hashOf(key)
	link = t.head(hash)
	for e := *link; e != nil && (e.hash != hash || !t.keys.same(&e.key, key)); e = *link {
		link = &e.next
	}
	return link, hash
}

// Find returns the key's data, or nil.
func (t *Dynahash[K, V]) Find(key *K) *V {
	if link, _ := t.search(key); *link != nil {
		return &(*link).data
	}
	return nil
}

// Enter returns the key's data, which is zero if the key is new.
func (t *Dynahash[K, V]) Enter(key *K) *V {
	if t.entries > int(t.lastBucket) {
		t.split()
	}
	link, hash := t.search(key)
	if *link == nil {
		*link = t.allocate()
		**link = element[K, V]{hash: hash, key: *key}
		t.entries++
	}
	return &(*link).data
}

// Remove takes the key out, if it is there.
func (t *Dynahash[K, V]) Remove(key *K) {
	link, _ := t.search(key)
	if e := *link; e != nil {
		*link, e.next, t.free = e.next, t.free, e
		t.entries--
	}
}

func (t *Dynahash[K, V]) allocate() *element[K, V] {
	if t.free == nil {
		batch := new([batchSize]element[K, V])
		for i := range batch {
			batch[i].next, t.free = t.free, &batch[i]
		}
	}
	e := t.free
	t.free = e.next
	return e
}

// split adds a bucket, and deals out again the one chain that may belong in it.
func (t *Dynahash[K, V]) split() {
	added := t.lastBucket + 1
	old := t.head(added & t.lowMask)
	if added%segmentSize == 0 {
		t.directory = append(t.directory, new([segmentSize]*element[K, V]))
	}
	if t.lastBucket = added; added > t.highMask {
		t.lowMask, t.highMask = t.highMask, added|t.highMask
	}
	chain := *old
	for *old = nil; chain != nil; {
		end := t.head(chain.hash)
		for *end != nil {
			end = &(*end).next
		}
		*end, chain, chain.next = chain, chain.next, nil
	}
}

// Stats gives the table's size and chains.
func (t *Dynahash[K, V]) Stats() mapping.Stats {
	s := mapping.Stats{Size: int64(t.lastBucket) + 1, Members: int64(t.entries)}
	for bucket := range t.lastBucket + 1 {
		var ahead int64
		for e := *t.head(bucket); e != nil; e = e.next {
			s.TotalChain, s.MaxChain = s.TotalChain+ahead, max(s.MaxChain, ahead)
			ahead++
		}
	}
	return s
}
