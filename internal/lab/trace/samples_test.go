package trace

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"github.com/ulikunitz/xz"

	"github.com/bufmap/bufmap/mapping"
)

// A sample is a clean trace and the references that it stands for.
type sample struct {
	name, format string
	columns      string
	text         string
	want         []mapping.Tag
}

func (s sample) options() Options { return Options{Columns: s.columns} }

const (
	walStart  = "rmgr: Heap        len (rec/tot):     63/    63, tx:       1730, lsn: 0/020ADF08, prev 0/020ADEA0, desc: "
	walEnd    = "pg_waldump: error: error in WAL record at 0/20AFE98: invalid record length at 0/20AFF10: wanted 24, got 0\n"
	walInsert = walStart + "INSERT off 1, blkref #0: rel 1663/5/16384 blk 7\n"

	bufferHeader = "bufferid,relfilenode,reltablespace,reldatabase,relforknumber,relblocknumber,isdirty,usagecount,pinning_backends\n"
	bufferRows   = "1,16384,1663,5,0,7,f,5,0\n2,,,,,,,,\n3,1262,1664,0,2,4294967295,t,1,0\n4,16384,1663,5,3,0,f,1,0\n"

	blockInfoHeader = "start_lsn,end_lsn,prev_lsn,block_id,reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber,xid," +
		"resource_manager,record_type,record_length,main_data_length,block_data_length,block_fpi_length,block_fpi_info,description,block_data,block_fpi_data\n"
	blockInfoRows = `0/34CA2A0,0/34CB010,0/34CA228,0,1663,5,16384,0,7,0,XLOG,FPI,3433,0,0,3384,"{HAS_HOLE,APPLY}",,,` + "\n" +
		`0/34CB010,0/34CD018,0/34CA2A0,0,1664,0,1262,2,4294967295,9,Heap,INSERT,79,3,30,0,,"off: 144, flags: 0x00",,` + "\n" +
		`0/34CD018,0/34CDBE0,0/34CB010,2,1663,5,16384,3,0,0,XLOG,FPI,8241,0,0,8192,{APPLY},,,` + "\n"

	recordsHeader = "start_lsn,end_lsn,prev_lsn,xid,resource_manager,record_type,record_length,main_data_length,fpi_length,description,block_ref\n"
	recordsRows   = `0/1,0/2,0/0,7,Heap,UPDATE,80,14,0,"off: 2, flags: 0x00","blkref #0: rel 1663/5/16384 fork main blk 7 (FPW); ` +
		`hole: offset: 220, length: 6404 blkref #1: rel 1664/0/1262 fork vm blk 4294967295"` + "\n" +
		"0/2,0/3,0/1,0,XLOG,RESTORE_POINT,98,72,0,blkref #0: rel 1/1/1 blk 1,\n" +
		"0/3,0/4,0/2,7,XLOG,FPI,64,2,0,,blkref #0: rel 1663/5/16384 fork init blk 0\n"

	tagHeader = "tablespace,database,relation,fork,block\n"
	tagLines  = "1663,5,16384,0,7\n1664,0,1262,2,9\n1663,5,16384,0,7\n"

	// bzipped102030 is "10\n20\n30\n", since Go does not write bzip2.
	bzipped102030 = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xa6\x42\x78\xdc\x00\x00\x03\x48\x00\x00\x10\x78\x00\x20\x00\x21" +
		"\x83\x41\x9a\x08\xcc\x0f\x8b\xb9\x22\x9c\x28\x48\x53\x21\x3c\x6e\x00"

	msrRows = "128166372003061629,hm,0,Read,8191,2,1331\n128166372003061630,web,0,Write,0,8192,20\n128166372003061631,hm,1,Read,8192,1,9\n"
)

var (
	postgresTags = []mapping.Tag{tag(1663, 5, 16384, 0, 7), tag(1664, 0, 1262, 2, 1<<32-1), tag(1663, 5, 16384, 3, 0)}
	msrTags      = []mapping.Tag{
		tag(0, firstLabel, 0, 0, 0), tag(0, firstLabel, 0, 0, 1), tag(0, firstLabel+1, 0, 0, 0), tag(0, firstLabel, 1, 0, 1),
	}
	readTags = []mapping.Tag{tag(1663, 5, 16384, 0, 7), tag(1664, 0, 1262, 2, 9), tag(1663, 5, 16384, 0, 7)}
	fileTags = []mapping.Tag{tag(0, 0, firstLabel, 0, 7), tag(0, 0, 16384, 1, 7), tag(0, 0, firstLabel, 0, 7)}
)

var samples = []sample{
	{name: "waldump", format: "pg_waldump", want: postgresTags, text: "first record is after 0/1000100, at 0/1000150, skipping over 80 bytes\n" +
		walStart + "LOG rel 1663/5/21401, blkref #0: rel 1663/5/16384 blk 7 FPW for WAL verification\n" +
		walStart + "RESTORE_POINT named, blkref #0: rel 1/1/1 blk 1\n" +
		walStart + "X, blkref #0: rel 1664/0/1262 fork vm blk 4294967295 FPW, blkref #2: rel 1663/5/16384 fork init blk 0\n" + walEnd},
	{name: "waldump with details", format: "pg_waldump", want: postgresTags, text: walStart + "INSERT\n" +
		"\tblkref #0: rel 1663/5/16384 fork main blk 7 (FPW); hole: offset: 504, length: 8\n" + walStart + "X\n" +
		"\tblkref #0: rel 1664/0/1262 fork vm blk 4294967295\n\tblkref #2: rel 1663/5/16384 fork init blk 0\n"},
	{name: "buffers", format: "pg_buffercache", want: postgresTags, text: bufferHeader + bufferRows},
	{name: "buffers without header", format: "pg_buffercache", want: postgresTags, text: "9,,,,,,,,\n" + bufferRows},
	{name: "block info", format: "pg_get_wal_block_info", want: postgresTags, text: blockInfoHeader + blockInfoRows},
	{name: "block info without header", format: "pg_get_wal_block_info", want: postgresTags, text: blockInfoRows},
	{name: "records", format: "pg_get_wal_records_info", want: postgresTags, text: recordsHeader + recordsRows},
	{name: "records without header", format: "pg_get_wal_records_info", want: postgresTags, text: recordsRows},
	{name: "tags", format: "tags", want: readTags, text: tagHeader + tagLines},
	{name: "tags without header", format: "tags", want: readTags, text: tagLines},
	{name: "probe", format: "tags", want: readTags, text: "reltablespace,reldatabase,relfilenode,relforknumber,relblocknumber\n" + tagLines},
	{name: "autoprewarm", format: "autoprewarm", want: postgresTags, text: "<<3>>\n5,1663,16384,0,7\n0,1664,1262,2,4294967295\n5,1663,16384,3,0\n"},
	{name: "recording", format: "recording", want: readTags, text: "bufmap-references 1 page-size=8192 key=tag\n" +
		"get 1663 5 16384 0 7\ncreate 1664 0 1262 2 9\nring-get 1663 5 16384 0 7\n"},
	{name: "strace", format: "strace", want: readTags, text: `7 pread64(4</d/global/1262_vm>,  <unfinished ...>
8 pread64(3</d/base/5/16384>, ""..., 8192, 57344) = 8192
7 <... pread64 resumed>""..., 8192, 73728) = 8192
8 preadv(3</d/base/5/16384>, [...], 1, 57344) = 8192
8 +++ exited with 0 +++
`},
	{name: "ids", format: "ids", want: blocks(7, 0, 1<<32+7, 1<<64-1, 7), text: "7\n0\n*\n4294967303\n18446744073709551615\n7\n"},
	{name: "arc", format: "arc", want: blocks(10, 11, 12, 1<<32-1, 1<<32, 11), text: "10 3 0 0\n4294967295 2 0 1\n11 1 0 2\n"},
	{name: "msr", format: "msr", want: msrTags, text: msrRows},
	{name: "msr with header", format: "msr", want: msrTags, text: "Timestamp,Hostname,DiskNumber,Type,Offset,Size,ResponseTime\n" + msrRows},
	{
		name: "csv by name", format: "csv", columns: "relation=file name,block=lbn", want: fileTags,
		text: "op,file name,lbn\nR,orders,7\nW,16384,4294967303\nR,orders,7\n",
	},
	{name: "csv by number", format: "csv", columns: "relation=2,block=3", want: fileTags, text: "R,orders,7\nW,16384,4294967303\nR,orders,7\n"},
}

func tag(tablespace, database, relation, fork, block uint32) mapping.Tag {
	return mapping.Tag{RelFile: mapping.RelFile{Tablespace: tablespace, Database: database, Relation: relation}, Fork: fork, Block: block}
}

func blocks(ids ...uint64) (tags []mapping.Tag) {
	for _, id := range ids {
		tags = append(tags, tag(0, 0, 0, uint32(id>>32), uint32(id)))
	}
	return tags
}

func oracle(ids ...uint64) string {
	var b []byte
	for _, id := range ids {
		b = binary.LittleEndian.AppendUint32(b, 5633898)
		b = binary.LittleEndian.AppendUint64(b, id)
		b = binary.LittleEndian.AppendUint32(b, 4096)
		b = binary.LittleEndian.AppendUint64(b, 1<<64-1)
	}
	return string(b)
}

func stdin(text string) Source { return Source{Path: "-", Stdin: strings.NewReader(text)} }

// requireReads returns the trace, having checked its references.
func requireReads(t *testing.T, text string, o Options, want []mapping.Tag) *Trace {
	t.Helper()
	trace, err := Load(t.Context(), stdin(text), o)
	require.NoError(t, err)
	var got []mapping.Tag
	for _, page := range trace.Refs {
		got = append(got, trace.Tags[page])
	}
	require.Equal(t, want, got)
	return trace
}

func gzipped(t testing.TB, text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func zstded(t testing.TB, text string) string {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<16))
	require.NoError(t, err)
	return string(w.EncodeAll([]byte(text), nil))
}

func xzed(t testing.TB, text string) string {
	var b bytes.Buffer
	w, err := xz.WriterConfig{DictCap: 1 << 12}.NewWriter(&b)
	require.NoError(t, err)
	_, err = io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

func gunzipped(t testing.TB, path string) string {
	packed, err := os.ReadFile(path)
	require.NoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	text, err := io.ReadAll(r)
	require.NoError(t, err)
	return string(text)
}
