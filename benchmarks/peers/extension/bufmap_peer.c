/*
 * Times lookups in PostgreSQL's own hash tables, on keys that the peers
 * command hands over in files. The tables live in one backend's memory.
 */
#include "postgres.h"

#include <time.h>

#include "common/hashfn.h"
#include "fmgr.h"
#include "storage/lwlock.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC;

#define PARTITIONS 128

/* A buffer tag. PostgreSQL's own type changes its field names by version. */
typedef struct
{
	uint32		lanes[5];
} Tag;

/* A record of the files, and an entry of dynahash. */
typedef struct
{
	Tag			tag;
	uint32		slot;
} Op;

typedef struct
{
	Tag			tag;
	uint32		slot;
	uint32		hash;
	char		status;
} SimpleEntry;

#define SH_PREFIX simple
#define SH_ELEMENT_TYPE SimpleEntry
#define SH_KEY_TYPE Tag
#define SH_KEY tag
#define SH_HASH_KEY(table, key) hash_bytes((const unsigned char *) &(key), sizeof(Tag))
#define SH_EQUAL(table, a, b) (memcmp(&(a), &(b), sizeof(Tag)) == 0)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The numbers by which the command names the tables. */
enum
{
	SIMPLEHASH, DYNAHASH, DYNAHASH_LOCKED, TABLES
};

static MemoryContext memory;
static simple_hash *simple;
static HTAB *private_table;
static HTAB *partitioned_table;
static LWLockPadded *locks;
static Op  *probes;
static long probe_count;
static long cursors[TABLES];

static void *
allocate(Size size)
{
	return MemoryContextAllocExtended(memory, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
}

static Op  *
read_ops(const char *path, long *count)
{
	FILE	   *file = fopen(path, "rb");
	Op		   *ops;

	if (file == NULL || fseek(file, 0, SEEK_END) != 0)
		elog(ERROR, "cannot open %s: %m", path);
	*count = ftell(file) / sizeof(Op);
	rewind(file);
	ops = allocate(*count * sizeof(Op));
	if (fread(ops, sizeof(Op), *count, file) != (size_t) *count)
		elog(ERROR, "cannot read %s: %m", path);
	fclose(file);
	return ops;
}

/* Lays a table out as the server does its buffer table in shared memory. */
static HTAB *
create_partitioned(long entries)
{
	int			flags = HASH_ELEM | HASH_BLOBS | HASH_PARTITION | HASH_SHARED_MEM | HASH_ALLOC | HASH_DIRSIZE;
	HASHCTL		ctl = {.keysize = sizeof(Tag),.entrysize = sizeof(Op),.num_partitions = PARTITIONS,.alloc = allocate};

	ctl.dsize = ctl.max_dsize = hash_select_dirsize(entries);
	ctl.hctl = allocate(hash_get_shared_size(&ctl, flags));
	locks = (LWLockPadded *) CACHELINEALIGN(allocate((PARTITIONS + 1) * sizeof(LWLockPadded)));
	for (int i = 0; i < PARTITIONS; i++)
		LWLockInitialize(&locks[i].lock, LWTRANCHE_BUFFER_MAPPING);
	return hash_create("partitioned", entries, &ctl, flags);
}

/* load(entries, probes) fills the tables anew from two files. */
PG_FUNCTION_INFO_V1(bufmap_load);
Datum
bufmap_load(PG_FUNCTION_ARGS)
{
	HASHCTL		ctl = {.keysize = sizeof(Tag),.entrysize = sizeof(Op)};
	long		count;
	Op		   *entries;

	if (memory != NULL)
		MemoryContextDelete(memory);
	ctl.hcxt = memory = AllocSetContextCreate(TopMemoryContext, "bufmap", ALLOCSET_DEFAULT_SIZES);
	entries = read_ops(text_to_cstring(PG_GETARG_TEXT_PP(0)), &count);
	probes = read_ops(text_to_cstring(PG_GETARG_TEXT_PP(1)), &probe_count);
	memset(cursors, 0, sizeof(cursors));

	simple = simple_create(memory, count, NULL);
	private_table = hash_create("private", count, &ctl, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	partitioned_table = create_partitioned(count);
	for (Op *op = entries; op < entries + count; op++)
	{
		bool		found;

		simple_insert(simple, op->tag, &found)->slot = op->slot;
		((Op *) hash_search(private_table, &op->tag, HASH_ENTER, NULL))->slot = op->slot;
		((Op *) hash_search(partitioned_table, &op->tag, HASH_ENTER, NULL))->slot = op->slot;
	}
	PG_RETURN_INT64(count);
}

/* Each of these returns the bits in which any result was wrong. */

static uint32
play_simple(const Op *op, const Op *end)
{
	uint32		wrong = 0;

	for (; op < end; op++)
	{
		SimpleEntry *entry = simple_lookup(simple, op->tag);

		wrong |= (entry ? entry->slot : PG_UINT32_MAX) ^ op->slot;
	}
	return wrong;
}

static uint32
play_private(const Op *op, const Op *end)
{
	uint32		wrong = 0;

	for (; op < end; op++)
	{
		Op		   *entry = hash_search(private_table, &op->tag, HASH_FIND, NULL);

		wrong |= (entry ? entry->slot : PG_UINT32_MAX) ^ op->slot;
	}
	return wrong;
}

static uint32
play_locked(const Op *op, const Op *end)
{
	uint32		wrong = 0;

	for (; op < end; op++)
	{
		uint32		hash = get_hash_value(partitioned_table, &op->tag);
		LWLock	   *lock = &locks[hash % PARTITIONS].lock;
		Op		   *entry;

		LWLockAcquire(lock, LW_SHARED);
		entry = hash_search_with_hash_value(partitioned_table, &op->tag, hash, HASH_FIND, NULL);
		wrong |= (entry ? entry->slot : PG_UINT32_MAX) ^ op->slot;
		LWLockRelease(lock);
	}
	return wrong;
}

static int64
nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64) now.tv_sec * 1000000000 + now.tv_nsec;
}

/* play(table, n) looks up the next n probes, and returns the nanoseconds. */
PG_FUNCTION_INFO_V1(bufmap_play);
Datum
bufmap_play(PG_FUNCTION_ARGS)
{
	static uint32 (*const players[TABLES]) (const Op *, const Op *) = {play_simple, play_private, play_locked};
	int32		table = PG_GETARG_INT32(0);
	int64		left = PG_GETARG_INT64(1);
	int64		start = nanoseconds();

	if (table < 0 || table >= TABLES || probe_count == 0)
		elog(ERROR, "there is no table %d", table);
	while (left > 0)
	{
		long		from = cursors[table];
		long		to = Min(from + left, probe_count);

		if (players[table] (probes + from, probes + to) != 0)
			elog(ERROR, "wrong result");
		cursors[table] = to % probe_count;
		left -= to - from;
	}
	PG_RETURN_INT64(nanoseconds() - start);
}
