package mapping

// A RelFile names a relation's storage, as PostgreSQL's RelFileLocator does.
type RelFile struct{ Tablespace, Database, Relation uint32 }

// A RelFileBackend names an open relation, in 16 bytes. Backend is the number
// of the backend that owns a temporary relation, and -1 for any other.
type RelFileBackend struct {
	RelFile
	Backend int32
}

// A Tag names a page, in 20 bytes, as PostgreSQL's BufferTag does. Fork is 0
// for the data, 1 for the free space map, 2 for the visibility map and 3 for
// the initial contents of an unlogged relation.
type Tag struct {
	RelFile
	Fork, Block uint32
}
