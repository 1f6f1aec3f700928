package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bufmap/bufmap/mapping"
)

// preadLine is a line of strace -y.
func preadLine(path string, size, offset int) string {
	return fmt.Sprintf("pread64(3<%s>, \"\"..., %d, %d) = %[2]d\n", path, size, offset)
}

func TestStraceWithAnyOptions(t *testing.T) {
	const call = `pread64(3</d/base/5/16384>, ""..., 8192, 57344) = 8192`
	for name, text := range map[string]string{
		"-f -o":        "9322  " + call,
		"-f":           "[pid  9322] " + call,
		"-Y":           "9322<post]gres 1> " + call,
		"-f -Y":        "[pid 9322<postgres>] " + call,
		"-t":           "12:00:01 " + call,
		"-f -tt -T":    "9322  12:00:01.123456 " + call + " <0.000012>",
		"-ttt":         "1700000000.123456 " + call,
		"-r":           "     0.000123 " + call,
		"-t -r -n -i":  "12:00:01 (+     0.000123) [  17] [00007f98a5928ef3] " + call,
		"-k, -e read":  call + "\n > /lib/libc.so.6(pread+0x17) [0xf6317]\n | 00000  00 00  .. |",
		"awkward data": `pread64(3</d/base/5/16384>, "\") = 5, 1, 2) = 3 <unfinished ...>"..., 8192, 57344)      = 8192`,
		"-xx":          `pread64(3<\x2f\x64/base/5/\x316384>, "\x00"..., 8192, 57344) = 8192`,
		"deleted":      `pread64(3</d/base/5/16384>(deleted), ""..., 8192, 57344) = 8192`,
		"deleted, old": `pread64(3</d/base/5/16384 (deleted)>, ""..., 8192, 57344) = 8192`,
		"preadv":       `preadv(3</d/base/5/16384>, [{iov_base=""..., iov_len=8192}, {iov_base="", iov_len=8192}], 2, 57344) = 8192`,
		"preadv2":      `preadv2(3</d/base/5/16384>, [...], 1, 57344, RWF_NOWAIT) = 8192`,
		"-N":           `pread64(fd=3</d/base/5/16384>, buf="a=b"..., count=8192, offset=57344) = 8192`,
		"-N, no -y": "openat(dirfd=AT_FDCWD, pathname=\"base/5/16384\", flags=O_RDWR) = 3\n" +
			"preadv2(fd=3 <unfinished ...>\n<... preadv2 resumed>, iov=[...], iovcnt=1, offset=57344, flags=0) = 8192",
		"--color": strings.NewReplacer("«", "\x1b[35m", "»", "\x1b[0m").Replace(
			`»[«pid  7»]« «pread64»(«3»<«/d/base/5/16384»>«», «""»..., «8192», «57344»)» »=»» «8192»»`),
		"no -y":        "7 openat(AT_FDCWD, \"base/5/16384\", O_RDWR) = 3\n8 open(\"base/5/9\", O_RDWR) = 3\n7 pread64(3, \"\", 8192, 57344) = 8192",
		"a thread":     "7 openat(AT_FDCWD, \"base/5/16384\", O_RDWR) = 3\n8 pread64(3, \"\", 8192, 57344) = 8192",
		"a remark":     "pread64(3</d/base/5/16384>, strace: Process 8 attached\n <unfinished ...>\n[pid 7] <... pread64 resumed>\"\", 8192, 57344) = 8192",
		"the last one": "[pid 7] pread64(3</d/base/5/16384>,  <unfinished ...>\n[pid 8] +++ exited with 0 +++\n<... pread64 resumed>\"\", 8192, 57344) = 8192",
		"no data": "strace: Process 7 attached\n" + call + `
pread64(3</d/base/5/16384>, "", 8192, 65536) = 0
pread64(3</d/base/5/16384>, 0x7ffd, 8192, 0) = -1 EIO (Input/output error)
pread64(3</d/base/5/16384>, 0x7ffd, 8192, 0) = ? ERESTARTSYS (To be restarted if SA_RESTART is set)
--- SIGURG {si_signo=SIGURG, si_code=SI_USER} ---
pwrite64(3</d/base/5/16384>, ""..., 8192, 0) = 8192
pread64(3</d/base/5/16384>,  <unfinished ...>
<... pread64 resumed> <unfinished ...>) = ?
pread64(3</d/base/5/16384>,  <detached ...>`,
	} {
		t.Run(name, func(t *testing.T) {
			trace := requireReads(t, text, Options{}, postgresTags[:1])
			assert.Equal(t, "strace", trace.Format)
			assert.Empty(t, trace.Warnings)
		})
	}
}

func TestOnlyRelationFilesCountInADataFolder(t *testing.T) {
	var text string
	for _, path := range []string{
		"/usr/lib/libc.so.6", "/d/pg_wal/000000010000000000000004", "/wal/000000010000000000000004", "/d/pg_xact/0000",
		"/d/global/pg_control", "/d/base/5/t3_16390", "/d/base/pgsql_tmp/pgsql_tmp7.0", "/d/base/5/pg_filenode.map",
		"/d/base/5/16384", "/d/base/5/16384.2", "/d/base/5/16384_fsm", "/d/base/5/16384_vm.1", "/d/global/1262_init",
		"/d/pg_tblspc/16400/PG_15_202209061/5/16384", "/mnt/fast/PG_15_202209061/5/16384", "/standby/base/5/16384",
	} {
		text += preadLine(path, 8192, 8192)
	}
	trace := requireReads(t, text, Options{}, []mapping.Tag{
		tag(1663, 5, 16384, 0, 1), tag(1663, 5, 16384, 0, 2<<17+1), tag(1663, 5, 16384, 1, 1), tag(1663, 5, 16384, 2, 1<<17+1),
		tag(1664, 0, 1262, 3, 1), tag(16400, 5, 16384, 0, 1), tag(firstLabel+8, 5, 16384, 0, 1), tag(firstLabel+9, 5, 16384, 0, 1),
	})
	assert.Equal(t, []string{"16400/5/16384", "/mnt/fast/5/16384", "/standby/base/5/16384"}, relationNames(trace)[5:])
	assert.Empty(t, trace.Warnings)
	assert.Empty(t, trace.SizingCaveat)
}

func TestOnlyAnExtensionWithZeroesMakesAPage(t *testing.T) {
	trace, err := Load(t.Context(), stdin(`pread64(3</d/base/5/7>, ""..., 8192, 8192) = 8192
pwrite64(3</d/base/5/7>, ""..., 8192, 8192) = 8192
pwrite64(3</d/base/5/7>, "\0\0\0\0"..., 8192, 16384) = 8192
fallocate(3</d/base/5/7>, 0, 24576, 16384) = 0
fallocate(3</d/base/5/7>, 0, 40960, 16384) = -1 ENOSPC (No space left on device)
pwritev(fd=3</d/base/5/7>, iov=[{iov_base="\x00"..., iov_len=8192}], iovcnt=1, offset=40960) = 8192
pwrite64(4</d/base/5/8>, "\0\0(\1"..., 8192, 0) = 8192
pwrite64(5</d/pg_wal/000000010000000000000004>, "\0"..., 8192, 0) = 8192
pread64(3</d/base/5/7>, ""..., 8192, 24576) = 8192
pread64(4</d/base/5/8>, ""..., 8192, 0) = 8192
`), Options{})
	require.NoError(t, err)
	assert.Equal(t, []Kind{Read, Create, Create, Create, Create, Read, Read}, trace.Kinds)
	assert.EqualValues(t, 2, trace.Profile().Misses(16))
	assert.False(t, trace.HidesNewPages)
	assert.Empty(t, trace.Warnings)
}

func TestThePageSizeOfATracedProgram(t *testing.T) {
	const table = "/d/base/5/7"
	times := strings.Repeat
	for name, c := range map[string]struct {
		text    string
		given   int64
		want    int64
		assumed bool
	}{
		"headers aside":       {text: times(preadLine("/t.db", 16, 24), 9) + preadLine("/t.db", 100, 0) + preadLine("/t.db", 4096, 0), want: 4096},
		"a library aside":     {text: preadLine("/lib/libc.so.6", 784, 64) + preadLine("/t.db", 1024, 0), want: 1024},
		"several at a time":   {text: times(preadLine("/t.db", 65536, 0), 20) + preadLine("/t.db", 2048, 2048), want: 2048},
		"a vector":            {text: "preadv(3</t.db>, [...], 4, 0) = 16384\n", want: 4096},
		"a rare small read":   {text: preadLine("/log", 512, 0) + times(preadLine("/t.ibd", 16384, 0), 200), want: 16384},
		"no pages":            {text: preadLine("/1.sst", 4096, 0) + preadLine("/1.sst", 4101, 4096), want: 8192, assumed: true},
		"given":               {text: preadLine("/t.db", 4096, 0), given: 512, want: 512},
		"PostgreSQL":          {text: times(preadLine(table, 1<<17, 0), 200) + preadLine(table, 8192, 0), want: 8192},
		"two pages at a time": {text: preadLine(table, 16384, 0), want: 8192, assumed: true},
		"a build of its own":  {text: times(preadLine(table, 32768, 32768), 8), want: 32768},
	} {
		trace, err := Load(t.Context(), stdin(c.text), Options{PageSize: c.given})
		require.NoError(t, err, name)
		assert.Equal(t, pageSize{c.want, c.assumed}, pageSize{trace.PageSize, trace.PageSizeAssumed}, name)
	}
}

func TestStraceTellsProcessesApart(t *testing.T) {
	trace, err := Load(t.Context(), stdin(`9 pread64(3</a\76b\303\251>,  <unfinished ...>
7 preadv(3</c>, [...], 2, 0) = 8192
9 <... pread64 resumed>"", 4096, 0) = 4096
`), Options{})
	require.NoError(t, err)
	assert.Equal(t, []uint32{0, 0, 1}, trace.Clients)
	assert.Equal(t, []string{"/c", "/c", "/a>bé"}, relationNames(trace))
}

func TestStraceWarnings(t *testing.T) {
	db := preadLine("/t.db", 4096, 0)
	for text, want := range map[string]string{
		`pread64(3, "", 4096, 0) = 4096`:                "line 1: a descriptor has no path",
		db + "LOG:  ready\n":                            "line 2: skipped a line that is no system call",
		db + `<... pread64 resumed>"", 4096, 0) = 4096`: "line 2: skipped the end of a call whose start is missing",
		db + db[:20]: "line 2: skipped a read that is cut off",
		db + `preadv2(3</t.db>, [...], 1, -1, 0) = 4`: "line 2: skipped a read that gives no offset",
		db + preadLine("/t.db-wal", 4096, 56):         "line 2: skipped a read of SQLite's journal",
		db + preadLine("/d/base/5/7", 8192, 0):        `line 1: skipped a read outside PostgreSQL's data folder: "/t.db"`,
	} {
		trace, err := Load(t.Context(), stdin(text), Options{})
		require.NoError(t, err, text)
		assert.EqualValues(t, 1, trace.References, text)
		require.Len(t, trace.Warnings, 1, text)
		assert.Contains(t, trace.Warnings[0], want)
	}
}

func TestLimitsHoldWhileReadsAreHeldBack(t *testing.T) {
	text := preadLine("/t.db", 4096, 0) + preadLine("/t.db", 4096, 4096) + "pread64(x) = 1\n"
	requireReads(t, text, Options{First: 1}, []mapping.Tag{tag(0, 0, firstLabel, 0, 0)})
	_, err := Load(t.Context(), stdin(text), Options{MaxReferences: 1})
	require.ErrorContains(t, err, "line 2: a run of 1 pages: the trace passes the limit of 1 references")
}
