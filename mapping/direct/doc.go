// Package direct is the strategy for page numbers: a table that finds a page with
// one load, because a page number is its own best hash. Its readers take no lock
// and never wait for a writer, and a lookup writes nothing.
//
// # Terms
//
//   - The array has a power of two of 64-bit words. A word holds a whole entry: a
//     slot, a tag, and which of its key's places this is.
//   - A key's home is the word at its low bits, moved along by a hash of its tag,
//     which is the rest of its bits. So neighbouring pages lie side by side, and a
//     home and a tag together spell the key.
//   - A key has seven places in the array: its home, three words beside that, and
//     three in other cache lines, for when runs of pages overlap. Its last place is
//     the overflow, a table of package optimistic. An entry that is not at home is
//     displaced.
//   - A small integer, which any below 2^32 is, needs no more. Any other key is cut
//     into a page, the low 24 bits of its last number, and a file, the rest. The
//     directory gives each file that has entries a small number, which goes in the
//     tag, and a record that says which file that is.
//   - A table is an array, a directory and an overflow. None holds a pointer for
//     the garbage collector to follow.
//
// # Layout
//
// A word, from its highest bit. The place is zero if the word is empty. The count of
// displaced entries belongs to the word as a home, whichever home's entry lies in it.
//
//	+-------+--------------------+-----------+----------------------+
//	| place |        tag         | displaced |         slot         |
//	+-------+--------------------+-----------+----------------------+
//	 3 bits           25               4                32
//
// A lookup of a key that has a file. A small integer starts at the array.
//
//	             index        records            array
//	           +--------+   +---------------+   +------+
//	file ----> | number |-->| version, file |   | home |  places 1 to 4 lie in
//	     hash  +--------+   +---------------+   |  2   |  one cache line
//	               |                            |  3   |
//	               v                            |  4   |
//	page ----> tag, home ---------------------> | ...  |
//	                                            |  5   |  5 to 7 each lie in
//	                                            | ...  |  another quarter
//	                                            +------+  then the overflow
//
// # Protocol
//
// The code cites these as D1 to D7.
//
//  1. An entry never moves within a table. One store puts it in a place and one
//     takes it out, and those are the moments at which Insert and Delete take effect.
//  2. A writer holds the lock of its key's home, which guards all the key's places.
//     So under it a key is in at most one place, and stays there.
//  3. A home counts its displaced entries, each from before it is stored until after
//     it is cleared. A search ends at a home that counts none. Deletion so leaves no
//     tombstone, unless one home has counted fifteen at once: its count then sticks,
//     which lengthens that home's misses and changes no result.
//  4. A file is pinned by each of its entries, from before the entry is stored until
//     after it is cleared. It keeps its number while it is pinned, and the last
//     unpinning gives the number back.
//  5. A record's version is odd while the record belongs to a file, and advances
//     when it is given and when it is given back. A record, and any entry with its
//     number, is believed only if it was loaded between two loads of one odd version.
//  6. The directory's index leads to a record from before its version turns odd
//     until after it turns even. A cell of the index counts the files whose probe
//     sequences pass it, as a home does in D3. A number moves only onward in its
//     sequence, and is in its new cell before it leaves the old. That happens when a
//     much larger file takes the cell for a shortcut, which is a copy of its number.
//  7. To grow or shrink, a writer takes every lock, copies the entries to a new table
//     and publishes that. The old table's entries never change again. A writer that
//     gets a lock checks that its table is still current, and a reader goes on.
//
// Every word that a reader may see is loaded and stored through sync/atomic, whose
// operations are sequentially consistent, so the order above holds on any CPU.
//
// # Why each operation is linearizable
//
// A lookup that hits has loaded the key's entry from its place, which was the truth
// at that moment (D1, D5). A lookup that misses may have looked at each place at the
// wrong time. But had the key been mapped throughout, its file would have kept one
// number (D4, D6), its entry one place (D1), and its home a count (D3), and the
// search would have found it. So at some moment of the call the key was absent. The
// same goes for a version that changes after the record was believed: the file has
// been without entries, so that is a miss, and no reader starts again and again. A
// load from an old table sees the truth of the moment at which the table was
// replaced, and that falls within any call that began there (D7).
//
// An Insert or Delete that changes the table takes effect at its store (D1), in the
// current table (D7). One that changes nothing is a lookup.
//
// # Memory
//
// The array has two to four words for each entry of Capacity. A large table so starts
// with at most 36 bytes an entry, the directory's share among them. The array doubles
// when a key finds its home taken and half of all words are in use. The directory
// starts with room for a file for each 256 words, doubles when it is full, and takes
// 36 to 60 bytes for each. Either doubling copies the table (D7).
//
// The table shrinks, by a copy too, when about a sixteenth of its words are in use, and
// never while an eighth are. The new one has room for half as many entries again, and
// for their files. No table is smaller than the one that Capacity asks for.
//
// Keys that are not runs of pages, such as hashes, are nearly each a file of their
// own. When there are more files than 1,023, and than one for each 32 words, the map
// gives up its array for good, by D7, and keeps everything in the overflow.
package direct
