// Package reflog is the format in which a pool records its page references, for
// bufmap inspect. A recording is text: a header, then a line for each call.
//
//	bufmap-references 1 page-size=4096 key=u32@0,i64@8
//	create 7 0
//	get 7 0
//	drop 7 -1
//
// The header has the format's version, the bytes in a page, and the key's
// numbers in order: u or i for unsigned or signed, the bits, and the offset in
// bytes. With the offsets a reader can rebuild the key's memory, and so hash it
// as the pool did. A [mapping.Tag] is written key=tag.
//
// A [Writer] makes a recording. [ParseHeader] and [Header.ParseLine] read one.
//
// A dump, which lists a pool's pages, is a line that counts them and then a recording
// with a get for each. It is whole if it has so many, and the last ends in a newline.
//
//	bufmap-dump 1 pages=2
//	bufmap-references 1 page-size=4096 key=u64@0
//	get 7
//	get 3
package reflog
