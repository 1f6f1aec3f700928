/*
 * Tables of buffer tags: simplehash, a private dynahash, and dynahash under
 * partition locks. An entry of dynahash is an Op.
 */
#include "peer.h"

#include "common/hashfn.h"
#include "storage/lwlock.h"
#include "utils/hsearch.h"

#define PARTITIONS 128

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

static LWLockPadded *locks;

/* Lays a table out as the server does its buffer table in shared memory. */
static HTAB *
create_partitioned(long entries)
{
	int			flags = HASH_ELEM | HASH_BLOBS | HASH_PARTITION | HASH_SHARED_MEM | HASH_ALLOC | HASH_DIRSIZE;
	HASHCTL		ctl = {.keysize = sizeof(Tag),.entrysize = sizeof(Op),.num_partitions = PARTITIONS,.alloc = peer_allocate};

	ctl.dsize = ctl.max_dsize = hash_select_dirsize(entries);
	ctl.hctl = peer_allocate(hash_get_shared_size(&ctl, flags));
	locks = (LWLockPadded *) CACHELINEALIGN(peer_allocate((PARTITIONS + 1) * sizeof(LWLockPadded)));
	for (int i = 0; i < PARTITIONS; i++)
		LWLockInitialize(&locks[i].lock, LWTRANCHE_BUFFER_MAPPING);
	return hash_create("partitioned", entries, &ctl, flags);
}

static uint32
play_simple(void *simple, const Op *op, const Op *end)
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
play_private(void *private_table, const Op *op, const Op *end)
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
play_locked(void *partitioned_table, const Op *op, const Op *end)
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

PG_FUNCTION_INFO_V1(bufmap_load_buffers);
Datum
bufmap_load_buffers(PG_FUNCTION_ARGS)
{
	long		count;
	Op		   *entries = peer_begin(fcinfo, &count);
	HASHCTL		ctl = {.keysize = sizeof(Tag),.entrysize = sizeof(Op),.hcxt = peer_memory};
	simple_hash *simple = simple_create(peer_memory, count, NULL);
	HTAB	   *private_table = hash_create("private", count, &ctl, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	HTAB	   *partitioned_table = create_partitioned(count);

	for (Op *op = entries; op < entries + count; op++)
	{
		bool		found;

		simple_insert(simple, op->tag, &found)->slot = op->slot;
		((Op *) hash_search(private_table, &op->tag, HASH_ENTER, NULL))->slot = op->slot;
		((Op *) hash_search(partitioned_table, &op->tag, HASH_ENTER, NULL))->slot = op->slot;
	}
	peer_enter(play_simple, simple);
	peer_enter(play_private, private_table);
	peer_enter(play_locked, partitioned_table);
	PG_RETURN_INT64(count);
}
