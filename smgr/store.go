package smgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

// A Store is a folder of relations. It is a bufpool.Store[mapping.Tag].
type Store struct {
	geometry
	layout    layout
	readOnly  bool
	fuse      fuse
	files     *descriptors
	relations table
}

// Open opens the store in c.Dir, which may be new, an earlier store's, or the
// data folder of PostgreSQL.
func Open(c Config) (*Store, error) { return openOn(disk.FS{}, c) }

func openOn(d disk.FS, c Config) (*Store, error) {
	s := &Store{readOnly: c.ReadOnly}
	if err := s.open(d, c); err != nil {
		return nil, explain(err, "opening %q", c.Dir)
	}
	return s, nil
}

func (s *Store) open(d disk.FS, c Config) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	// Files are opened by name long after this, perhaps from another directory.
	if c.Dir, err = filepath.Abs(c.Dir); err != nil {
		return err
	}
	if info, err := os.Stat(c.Dir); err == nil && !info.IsDir() {
		return errors.New("Config.Dir is a file; it must name a folder")
	} else if err != nil && c.ReadOnly {
		return err
	}
	if !c.ReadOnly {
		if err := d.MkdirAll(c.Dir); err != nil {
			return err
		}
	}
	s.layout = readLayout(c.Dir)
	if s.geometry, err = openFormat(d, c, s.layout.isCluster); err != nil {
		return err
	}
	s.files = newDescriptors(d, c.ReadOnly, cmp.Or(c.MaxOpenFiles, defaultMaxOpenFiles), &s.fuse)
	s.relations.folders = map[string]*folder{}
	if s.relations.mapper = c.Mapper; c.Mapper == nil {
		s.relations.mapper, err = robinhood.New(robinhood.Config[mapping.RelFileBackend]{})
	}
	return err
}

// PageSize returns the bytes in a page, which a pool over the store must match.
func (s *Store) PageSize() int { return s.pageSize }

// Relation returns the handle of a relation, which need not exist yet: it touches
// no file. While the relation stays open every call returns the same handle,
// without allocating. Reading or writing a page opens its relation too.
func (s *Store) Relation(file mapping.RelFile) (*Relation, error) {
	r, err := s.relation(file)
	if err != nil {
		return nil, explain(err, "opening %s", relationName(file))
	}
	return r, nil
}

func (s *Store) relation(file mapping.RelFile) (*Relation, error) {
	if err := s.fuse.err(); err != nil {
		return nil, err
	}
	if r := s.relations.find(file); r != nil {
		return r, nil
	}
	dir, err := s.layout.dir(file)
	if err != nil {
		return nil, err
	}
	return s.relations.add(s, file, dir)
}

// ReadPage fills page, which must have PageSize bytes. A block that was skipped
// by a later one reads as zeros. A block beyond the fork, or of a fork that does
// not exist, is [ErrPastEnd].
func (s *Store) ReadPage(ctx context.Context, tag mapping.Tag, page []byte) error {
	r, err := s.admit(ctx, tag, page)
	if err == nil {
		err = r.readPage(tag.Fork, tag.Block, page)
	}
	return explainPage(err, "reading", tag)
}

// WritePage stores page, which must have PageSize bytes, and is durable after
// the next Sync. It creates or lengthens the fork as needed, so pages may come
// in any order. A failure or a crash can leave an existing page part old and
// part new.
func (s *Store) WritePage(ctx context.Context, tag mapping.Tag, page []byte) error {
	r, err := s.admit(ctx, tag, page)
	if err == nil {
		err = r.writePage(tag.Fork, tag.Block, page)
	}
	return explainPage(err, "writing", tag)
}

// admit checks the arguments of a read or write, and finds its relation.
func (s *Store) admit(ctx context.Context, tag mapping.Tag, page []byte) (*Relation, error) {
	switch {
	case len(page) != s.pageSize:
		return nil, fmt.Errorf("the buffer has %d bytes, and the store's pages have %d", len(page), s.pageSize)
	case tag.Block >= maxPages:
		return nil, fmt.Errorf("the block must be below %d", uint32(maxPages))
	}
	if err := cmp.Or(checkFork(tag.Fork), ctx.Err()); err != nil {
		return nil, err
	}
	return s.relation(tag.RelFile)
}

func explainPage(err error, doing string, tag mapping.Tag) error {
	if err == nil {
		return nil
	}
	return explain(err, "%s %s fork %d block %d", doing, relationName(tag.RelFile), tag.Fork, tag.Block)
}

// Sync makes durable every write and extension that had returned when it was
// called, and the names of their files. So it does every page and size that had
// been read, which a killed process may have left unsynced. If ctx ends first,
// the next Sync does the rest. If a sync fails, see [ErrSyncFailed].
func (s *Store) Sync(ctx context.Context) error {
	if s.relations.sealed() {
		return explain(cmp.Or(s.fuse.err(), ErrClosed), "syncing")
	}
	return explain(s.sync(ctx), "syncing")
}

func (s *Store) sync(ctx context.Context) error {
	if err := s.syncEach(ctx, s.files.snapshot(), s.files.sync); err != nil {
		return err
	}
	// These come second, since one that was dirty too is no longer due.
	if err := s.syncEach(ctx, s.files.inherited.allDue(), s.files.syncInherited); err != nil {
		return err
	}
	for _, folder := range s.relations.allFolders() {
		if err := folder.sync(); err != nil {
			return err
		}
	}
	// A file that was no longer open had been synced, perhaps in vain.
	return s.fuse.err()
}

func (s *Store) syncEach(ctx context.Context, segments []*segment, sync func(*segment) error) error {
	for _, seg := range segments {
		if ctx.Err() != nil {
			return cmp.Or(s.fuse.err(), ctx.Err())
		}
		if err := sync(seg); err != nil {
			return err
		}
	}
	return nil
}

// CloseAll syncs, and closes every open relation. The store and its handles stay
// usable.
func (s *Store) CloseAll() error { return explain(s.closeAll(), "closing") }

func (s *Store) closeAll() (err error) {
	for _, r := range s.relations.allRelations() {
		r.mu.Lock()
		err = cmp.Or(err, r.close())
		r.mu.Unlock()
	}
	return cmp.Or(err, s.sync(context.Background()))
}

// Close waits for calls in progress, syncs, and closes every file, even if a
// sync fails. Close a pool over the store first. Closing again is harmless.
func (s *Store) Close() error {
	s.relations.seal()
	return s.CloseAll()
}
