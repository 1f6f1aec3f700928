package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// readSizes counts a file's reads by the size of their buffers.
type readSizes map[uint64]int64

func (s readSizes) add(r fileRead) {
	const most = 64 // A file of pages has few, and any other must not fill the memory.
	if size := r.size / max(1, r.buffers); s[size] > 0 || len(s) < most {
		s[size]++
	}
}

// usual returns the commonest size. A look at a header, which SQLite takes for each
// transaction, counts only if there is nothing else.
func (s readSizes) usual() uint64 {
	return slices.MaxFunc(slices.Collect(maps.Keys(s)), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(min(a, smallestSector), min(b, smallestSector)), cmp.Compare(s[a], s[b]), cmp.Compare(b, a))
	})
}

// mixedSizes returns a warning if the files are read in different sizes, or "". One
// pool has pages of one size, so some of them are logs or the like.
func mixedSizes(files []*tracedFile) string {
	paths, reads := map[uint64][]string{}, map[uint64]int64{}
	for _, f := range files {
		size := f.sizes.usual()
		paths[size], reads[size] = append(paths[size], strconv.Quote(f.path)), reads[size]+f.sizes[size]
	}
	if len(paths) < 2 {
		return ""
	}
	var groups []string
	for _, size := range slices.SortedFunc(maps.Keys(paths), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(reads[b], reads[a]), cmp.Compare(a, b))
	}) {
		groups = append(groups, fmt.Sprintf("%d bytes from %s", size, firstFew(paths[size], ", ", "files")))
	}
	return fmt.Sprintf("the files are read in different sizes, so some may hold no pages of the pool, and the page size may be wrong: %s; choose with --%s GLOB",
		firstFew(groups, "; ", "sizes"), flagFiles)
}

func firstFew(items []string, separator, what string) string {
	const few = 6
	if len(items) <= few {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more %s", strings.Join(items[:few-1], separator), len(items)-(few-1), what)
}
