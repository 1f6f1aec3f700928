package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A PostgreSQL server heeds no lock of ours, so the stores heed its lock file (rule 6).
const (
	// VersionFile is in the data folder of every PostgreSQL cluster.
	VersionFile = "PG_VERSION"
	pidFile     = "postmaster.pid"
)

// CheckNoServer fails with [ErrLocked] if path, which need not exist, lies in the
// folder of a running PostgreSQL server.
func CheckNoServer(path string) error {
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	for _, cluster := range clustersOf(path) {
		if err := checkStopped(cluster); err != nil {
			return err
		}
	}
	return nil
}

// clustersOf returns the clusters that a resolved path passes through, by its own
// names or by those of any link on the way. A cluster's pg_xact may be a link to
// another disk, and a store's base/5 may be a link into a cluster.
func clustersOf(path string) (clusters []string) {
	visited := map[string]bool{}
	var walk func(path string)
	walk = func(path string) {
		for ; !visited[path]; path = filepath.Dir(path) {
			visited[path] = true
			if _, err := os.Stat(filepath.Join(path, VersionFile)); err == nil {
				clusters = append(clusters, path)
			}
			if target, ok := linkTarget(path); ok {
				walk(target)
			}
		}
	}
	walk(path)
	return clusters
}

// linkTarget follows one link, where [filepath.EvalSymlinks] would follow them all.
func linkTarget(path string) (target string, ok bool) {
	target, err := os.Readlink(path)
	if err == nil && !filepath.IsAbs(target) {
		var dir string
		dir, err = filepath.EvalSymlinks(filepath.Dir(path))
		target = dir + string(filepath.Separator) + target // Join would drop "link/.." as text.
	}
	if err == nil {
		target, err = Resolve(target)
	}
	return target, err == nil
}

// checkStopped looks for no process, since the server may be in another container.
func checkStopped(cluster string) error {
	path := filepath.Join(cluster, pidFile)
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%w: %s shows a running PostgreSQL server; open the store with ReadOnly, or stop the server and open it again. "+
		"If that file is stale, start and stop the server, or delete the file; "+
		"in a copy of a cluster, first see that no link in pg_tblspc leads to the original's tablespaces", ErrLocked, path)
}

// checkNoServer comes before each change to the file. Outside a cluster it makes no
// system call after the first time.
func (h *Handle) checkNoServer() error {
	h.findClusters.Do(func() { h.clusters = clustersOf(h.path) })
	for _, cluster := range h.clusters {
		if err := h.cache.checkStayedStopped(cluster); err != nil {
			return err
		}
	}
	return nil
}

// checkStayedStopped goes on failing once it has found a server, since the pages and
// sizes that the store remembers may be older than the ones that the server leaves.
func (c *Cache) checkStayedStopped(cluster string) error {
	err := checkStopped(cluster)
	c.mu.Lock()
	defer c.mu.Unlock()
	if errors.Is(err, ErrLocked) {
		c.servers[cluster] = err
	}
	return cmp.Or(c.servers[cluster], err)
}
