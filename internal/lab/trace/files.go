package trace

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bufmap/bufmap/mapping"
)

// segmentSize is the bytes in each file of a PostgreSQL relation but the last.
const segmentSize = 1 << 30

var (
	// relationPath matches the file of a relation whose pages go through shared
	// buffers, which those of a temporary one, t3_16384, do not.
	relationPath = regexp.MustCompile(`^(?P<root>|.*?/)` +
		`(?:(?P<global>global)|(?:(?P<base>base)|(?:pg_tblspc/(?P<tablespace>\d{1,10})/)?PG_[\d.]+_\d+)/(?P<database>\d{1,10}))` +
		`/(?P<relation>\d{1,10})(?:_(?P<fork>fsm|vm|init))?(?:\.(?P<segment>\d{1,6}))?$`)

	// pagelessPath matches the files that hold no pages of a pool: the system's,
	// those of PostgreSQL's logs, SLRUs and temporary data, and SQLite's temporary ones.
	pagelessPath = regexp.MustCompile(strings.Join([]string{
		`\.so(\.\d+)*$|^/(proc|sys|etc)/|^/usr/(lib|share)/(locale|zoneinfo)/`,
		`(^|/)(pg_(wal|xlog|xact|clog|multixact|subtrans|commit_ts|serial|notify|twophase|replslot|logical)|pgsql_tmp)/`,
		`(^|/)([0-9A-F]{24}|\d+/t\d+_\d+(_\w+)?(\.\d+)?|etilqs_\w+)$`,
	}, "|"))

	// journalPath matches SQLite's files beside a database, which hold pages out of place.
	journalPath = regexp.MustCompile(`^(.+)-(wal|journal|shm)$`)
)

// A tracedFile is a file that a traced program read.
type tracedFile struct {
	path       string
	pageless   bool // or left out by --files
	isJournal  bool
	isRelation bool // PostgreSQL's

	id    mapping.RelFile
	fork  uint32
	start uint64 // of this segment in its fork, in bytes

	end   uint64    // of all that has been read or written
	sizes readSizes // nil for a relation, which is read in runs of any length
}

// A fileRead is one call that read a file or, if its kind is Create, extended it.
type fileRead struct {
	file                  *tracedFile
	offset, size, buffers uint64
	pid                   uint64
	line                  int64
	kind                  Kind
}

// mostHeld is how many reads are held back, to learn from them the page size and
// whether the program is PostgreSQL.
const mostHeld = 1 << 15

// tracedFiles turns reads of files into references to pages.
type tracedFiles struct {
	in     *input
	out    *tally
	byPath map[string]*tracedFile // as strace escapes it
	labels labels

	dataFolder *string       // of the first relation file under base or global
	sized      []*tracedFile // those that have sizes

	held             []fileRead
	settled, counted bool
}

func newTracedFiles(in *input, out *tally) *tracedFiles {
	t := &tracedFiles{in: in, out: out, byPath: map[string]*tracedFile{}}
	out.legend.name = func(file mapping.RelFile) string {
		if file.Tablespace == 0 {
			return t.labels.text(file.Relation)
		}
		return fmt.Sprintf("%s/%d/%d", t.labels.text(file.Tablespace), file.Database, file.Relation)
	}
	return t
}

// named returns the file that has a path.
func (t *tracedFiles) named(escaped []byte) *tracedFile {
	f := t.byPath[string(escaped)]
	if f != nil {
		return f
	}
	path := strings.TrimSuffix(unescape(string(escaped)), " (deleted)")
	f = &tracedFile{path: path}
	t.byPath[string(escaped)] = f
	if !t.out.filter.keepsFile(path) {
		if f.pageless = true; !pagelessPath.MatchString(path) {
			t.out.filter.leftOut.add([]byte(path))
		}
		return f
	}
	if m := relationPath.FindStringSubmatch(path); m != nil {
		t.placeRelation(f, func(group string) string { return m[relationPath.SubexpIndex(group)] })
		return f
	}
	if m := journalPath.FindStringSubmatch(path); m != nil {
		_, f.isJournal = t.labels.numbers[m[1]]
	}
	f.pageless, f.id.Relation = pagelessPath.MatchString(path), t.labels.label(path)
	return f
}

// placeRelation gives a file the tag that its path spells. A folder stands for a
// tablespace that is reached without its link, and for those of a second cluster.
func (t *tracedFiles) placeRelation(f *tracedFile, part func(group string) string) {
	number := func(group string) uint32 {
		n, _ := strconv.ParseUint(part(group), 10, 32) // 0 if it is absent
		return uint32(n)
	}
	root, tablespace := part("root"), number("tablespace")
	switch {
	case part("base") != "":
		tablespace = defaultTablespace
	case part("global") != "":
		tablespace = globalTablespace
	}
	if tablespace != 0 && t.dataFolder == nil {
		t.dataFolder = &root
	}
	if tablespace == 0 || root != *t.dataFolder {
		tablespace = t.labels.label(strings.TrimSuffix(root+part("base")+part("global")+part("tablespace"), "/"))
	}
	t.out.isPostgres, f.isRelation = true, true
	f.id = mapping.RelFile{Tablespace: tablespace, Database: number("database"), Relation: number("relation")}
	f.fork = uint32(slices.Index(forkNames[:], cmp.Or(part("fork"), forkNames[0])))
	f.start = uint64(number("segment")) * segmentSize
}

// addWrite counts the pages that PostgreSQL makes in its pool. It first extends the file
// with zeroes. Any other write is of a page that is in the pool already or, as when an
// index is built, of one that never comes there.
func (t *tracedFiles) addWrite(w fileRead, nonzero bool) error {
	if w.file.isRelation && w.offset >= w.file.end && !nonzero {
		return t.add(w)
	}
	w.file.end = max(w.file.end, w.offset+w.size)
	return nil
}

func (t *tracedFiles) add(r fileRead) error {
	r.file.end = max(r.file.end, r.offset+r.size)
	switch {
	case r.file.pageless:
		return nil
	case t.settled:
		return t.count(r)
	}
	if t.held = append(t.held, r); len(t.held) == mostHeld {
		return t.settle()
	}
	return nil
}

// settle learns the page size and counts the reads that were held back. On an
// error it puts the input back at the line at fault.
func (t *tracedFiles) settle() error {
	if t.settled {
		return nil
	}
	t.settled = true
	evidence := slices.DeleteFunc(slices.Clone(t.held), func(r fileRead) bool { return !t.holdsPages(r.file) })
	shown := plainPageSize
	if t.out.isPostgres {
		shown = postgresPageSize
	}
	if size := shown(evidence); size > 0 {
		t.out.pageSize.learn(size)
	}
	line := t.in.number
	for _, r := range t.held {
		t.in.number = r.line
		if err := t.count(r); err != nil {
			return err
		}
	}
	t.in.number, t.held = line, nil
	return nil
}

func (t *tracedFiles) holdsPages(f *tracedFile) bool {
	return f.isRelation || !t.out.isPostgres && !f.isJournal
}

func (t *tracedFiles) count(r fileRead) error {
	f := r.file
	if !t.holdsPages(f) {
		t.skip(r)
		return nil
	}
	first, count := t.out.pageSize.span(f.start+r.offset, r.size)
	if f.isRelation && first+count > math.MaxUint32 {
		return fmt.Errorf("the read ends at block %d, past the last that a relation can have", first+count-1)
	}
	if !f.isRelation {
		if f.sizes == nil {
			f.sizes, t.sized = readSizes{}, append(t.sized, f)
		}
		f.sizes.add(r)
	}
	t.counted = true
	t.out.setProcess(r.pid)
	return t.out.addRun(r.kind, f.id, uint64(f.fork)<<32|first, count)
}

// skip warns of a read that is not counted, unless it is of PostgreSQL's own.
func (t *tracedFiles) skip(r fileRead) {
	switch {
	case r.file.isJournal:
		t.in.warnAt(r.line, "skipped a read of SQLite's journal, which does not tell the page's number", strconv.Quote(r.file.path))
	case t.dataFolder == nil || !strings.HasPrefix(r.file.path, *t.dataFolder):
		t.in.warnAt(r.line, "skipped a read outside PostgreSQL's data folder", strconv.Quote(r.file.path))
	}
}
