package smgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/bufmap/bufmap/internal/disk"
	"github.com/bufmap/bufmap/mapping"
	"github.com/bufmap/bufmap/mapping/robinhood"
)

// A Store is a folder of relations. It is a bufpool.Store[mapping.Tag] and a
// bufpool.RunStore[mapping.Tag].
type Store struct {
	geometry
	layout    layout
	readOnly  bool
	lock      *disk.FolderLock // nil if readOnly
	syncErr   disk.StickyError
	files     *disk.Cache
	relations table
}

// Open opens the store in c.Dir, which may be new, an earlier store's, or the
// data folder of PostgreSQL. A folder has one writer at a time: see [ErrLocked].
func Open(c Config) (*Store, error) { return openOn(disk.FS{}, c) }

func openOn(d disk.FS, c Config) (*Store, error) {
	s := &Store{readOnly: c.ReadOnly}
	if err := s.open(d, c); err != nil {
		s.lock.Unlock()
		return nil, explain(err, "opening %q", c.Dir)
	}
	return s, nil
}

func (s *Store) open(d disk.FS, c Config) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	// Files are opened by name long after this, perhaps from another directory.
	if c.Dir, err = disk.Resolve(c.Dir); err != nil {
		return err
	}
	if info, err := os.Stat(c.Dir); err == nil && !info.IsDir() {
		return errors.New("Config.Dir is a file; it must name a folder")
	} else if err != nil && c.ReadOnly {
		return err
	}
	if !c.ReadOnly {
		if err := disk.CheckNoServer(c.Dir); err != nil {
			return err
		}
		if err := d.MkdirAll(c.Dir); err != nil {
			return err
		}
		if s.lock, err = disk.LockFolder(c.Dir, "smgr"); err != nil {
			return err
		}
	}
	if s.layout, err = readLayout(c.Dir); err != nil {
		return err
	}
	if s.geometry, err = openFormat(d, c, s.layout); err != nil {
		return err
	}
	s.files = disk.NewCache(disk.CacheConfig{
		FS: d, Limit: cmp.Or(c.MaxOpenFiles, defaultMaxOpenFiles), SyncErr: &s.syncErr, ReadOnly: c.ReadOnly,
	})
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
	if err := s.syncErr.Err(); err != nil {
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
	return s.ReadPages(ctx, tag, [][]byte{page})
}

// ReadPages is ReadPage for the blocks from first on. It makes one vectored read for
// each segment where the system has that, and fails if any of the pages would.
func (s *Store) ReadPages(ctx context.Context, first mapping.Tag, pages [][]byte) error {
	r, err := s.admit(ctx, first, pages)
	if err == nil && len(pages) > 0 {
		if err = r.readPages(first.Fork, first.Block, pages); errors.Is(err, ErrShortFile) {
			r.invalidateSize(first.Fork)
		}
	}
	return explainRun(err, "reading", first, len(pages))
}

// WritePage stores page, which must have PageSize bytes, and is durable after
// the next Sync. It creates or lengthens the fork as needed, so pages may come
// in any order. A failure or a crash can leave an existing page part old and
// part new.
func (s *Store) WritePage(ctx context.Context, tag mapping.Tag, page []byte) error {
	return s.WritePages(ctx, tag, [][]byte{page})
}

// WritePages is WritePage for the blocks from first on. It makes one vectored write
// for each segment where the system has that. If it fails, any of the existing pages
// may have been written, and what it added to the fork is taken back.
func (s *Store) WritePages(ctx context.Context, first mapping.Tag, pages [][]byte) error {
	r, err := s.admit(ctx, first, pages)
	if err == nil && len(pages) > 0 {
		if err = r.writePages(first.Fork, first.Block, pages); errors.Is(err, ErrShortFile) {
			r.invalidateSize(first.Fork)
			err = r.writePages(first.Fork, first.Block, pages)
		}
	}
	return explainRun(err, "writing", first, len(pages))
}

// admit checks the arguments of a read or write, and finds its relation.
func (s *Store) admit(ctx context.Context, first mapping.Tag, pages [][]byte) (*Relation, error) {
	for _, page := range pages {
		if len(page) != s.pageSize {
			return nil, fmt.Errorf("the buffer has %d bytes, and the store's pages have %d", len(page), s.pageSize)
		}
	}
	if uint64(first.Block)+uint64(len(pages)) > maxPages {
		return nil, fmt.Errorf("a block must be below %d", uint32(maxPages))
	}
	if err := cmp.Or(checkFork(first.Fork), ctx.Err()); err != nil {
		return nil, err
	}
	return s.relation(first.RelFile)
}

func explainRun(err error, doing string, first mapping.Tag, pages int) error {
	if err == nil {
		return nil
	}
	blocks := fmt.Sprint("block ", first.Block)
	if pages > 1 {
		blocks = fmt.Sprintf("blocks %d to %d", first.Block, int64(first.Block)+int64(pages)-1)
	}
	return explain(err, "%s %s fork %d %s", doing, relationName(first.RelFile), first.Fork, blocks)
}

// Sync makes durable every write and extension that had returned when it was
// called, and the names of their files. So it does every page and size that had
// been read, which a killed process may have left unsynced.
//
// If ctx ends first, or a file cannot be opened, the error is also
// bufpool.ErrNothingLost, and the next Sync does the rest. If a sync fails, see
// [ErrSyncFailed].
func (s *Store) Sync(ctx context.Context) error {
	if s.relations.isClosed() {
		return explain(cmp.Or(s.syncErr.Err(), ErrClosed), "syncing")
	}
	err := explain(s.files.Sync(ctx), "syncing")
	// A folder that has gone has taken its files along.
	if err == nil || errors.Is(err, ErrSyncFailed) || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("%w: %w", disk.ErrNothingLost, err)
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
	return cmp.Or(err, s.files.Sync(context.Background()))
}

// Close waits for calls in progress, syncs, closes every file and gives up the lock,
// even if a sync fails. Close a pool over the store first. Closing again is harmless.
func (s *Store) Close() error {
	s.relations.close()
	defer s.lock.Unlock()
	return s.CloseAll()
}
