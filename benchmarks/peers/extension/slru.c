/*
 * The SLRU's read call in one array of 8, 16, 32 and 64 slots, and the same call
 * with dynahash in place of its scan. The entries are pages to write, and the
 * probes one page to read. From version 17 the server has no such array.
 */
#include "peer.h"

#include <sys/stat.h>

#include "access/slru.h"
#include "access/transam.h"
#include "pgstat.h"
#include "utils/hsearch.h"

PG_FUNCTION_INFO_V1(bufmap_load_slru);
PG_FUNCTION_INFO_V1(bufmap_slot);

#if PG_VERSION_NUM < 170000

#define MOST_SLOTS 64

typedef struct
{
	int			page;
	int			slot;
} Mapping;

typedef struct
{
	SlruCtlData ctl;
	HTAB	   *mappings;
} Cache;

static bool
precedes(int a, int b)
{
	return a < b;
}

/* SimpleLruInit wants shared memory, which only a preloaded library gets. */
static Cache *
create(int slots)
{
	Cache	   *cache = peer_allocate(sizeof(Cache));
	SlruShared	shared = peer_allocate(sizeof(SlruSharedData));
	LWLockPadded *locks = (LWLockPadded *) CACHELINEALIGN(peer_allocate((slots + 2) * sizeof(LWLockPadded)));

	for (int i = 0; i <= slots; i++)
		LWLockInitialize(&locks[i].lock, LWTRANCHE_XACT_BUFFER);
	shared->ControlLock = &locks[slots].lock;
	shared->buffer_locks = locks;
	shared->num_slots = slots;
	shared->page_buffer = peer_allocate(slots * sizeof(char *));
	shared->page_status = peer_allocate(slots * sizeof(SlruPageStatus));
	shared->page_dirty = peer_allocate(slots * sizeof(bool));
	shared->page_number = peer_allocate(slots * sizeof(int));
	shared->page_lru_count = peer_allocate(slots * sizeof(int));
	shared->slru_stats_idx = pgstat_get_slru_index("bufmap");
	for (int i = 0; i < slots; i++)
		shared->page_buffer[i] = peer_allocate(BLCKSZ);

	cache->ctl = (SlruCtlData) {.shared = shared,.sync_handler = SYNC_HANDLER_NONE,.PagePrecedes = precedes,.Dir = "bufmap_slru"};
	if (mkdir(cache->ctl.Dir, S_IRWXU) != 0 && errno != EEXIST)
		elog(ERROR, "cannot make %s: %m", cache->ctl.Dir);
	return cache;
}

static Cache *
written(int slots, const Op *op, long count)
{
	Cache	   *cache = create(slots);

	LWLockAcquire(cache->ctl.shared->ControlLock, LW_EXCLUSIVE);
	for (const Op *end = op + count; op < end; op++)
		SimpleLruWritePage(&cache->ctl, SimpleLruZeroPage(&cache->ctl, op->tag.lanes[0]));
	LWLockRelease(cache->ctl.shared->ControlLock);
	return cache;
}

static Cache *
indexed(Cache *cache)
{
	SlruShared	shared = cache->ctl.shared;
	HASHCTL		ctl = {.keysize = sizeof(int),.entrysize = sizeof(Mapping),.hcxt = peer_memory};

	cache->mappings = hash_create("pages", shared->num_slots, &ctl, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	for (int slot = 0; slot < shared->num_slots; slot++)
		if (shared->page_status[slot] == SLRU_PAGE_VALID)
			((Mapping *) hash_search(cache->mappings, &shared->page_number[slot], HASH_ENTER, NULL))->slot = slot;
	return cache;
}

/* Does all that SimpleLruReadPage_ReadOnly does for a hit, but for the scan. */
static pg_noinline int
read_indexed(Cache *cache, int page)
{
	SlruShared	shared = cache->ctl.shared;
	Mapping    *mapping;

	LWLockAcquire(shared->ControlLock, LW_SHARED);
	mapping = hash_search(cache->mappings, &page, HASH_FIND, NULL);
	if (mapping == NULL || shared->page_status[mapping->slot] == SLRU_PAGE_READ_IN_PROGRESS)
		elog(ERROR, "page %d is not cached", page);
	if (shared->page_lru_count[mapping->slot] != shared->cur_lru_count)
		shared->page_lru_count[mapping->slot] = ++shared->cur_lru_count;
	pgstat_count_slru_page_hit(shared->slru_stats_idx);
	return mapping->slot;
}

#define SLRU_PLAYER(name, read) \
static uint32 \
name(void *table, const Op *op, const Op *end) \
{ \
	Cache	   *cache = table; \
	int			page = op->tag.lanes[0]; \
	int			slot = 0; \
\
	for (; op < end; op++) \
	{ \
		slot = (read); \
		LWLockRelease(cache->ctl.shared->ControlLock); \
	} \
	return cache->ctl.shared->page_number[slot] ^ page; \
}

SLRU_PLAYER(play_scan, SimpleLruReadPage_ReadOnly(&cache->ctl, page, InvalidTransactionId))
SLRU_PLAYER(play_indexed, read_indexed(cache, page))

Datum
bufmap_load_slru(PG_FUNCTION_ARGS)
{
	long		count;
	Op		   *pages = peer_begin(fcinfo, &count);

	for (int slots = 8; slots <= MOST_SLOTS; slots *= 2)
		peer_enter(play_scan, written(slots, pages, count));
	peer_enter(play_indexed, indexed(written(MOST_SLOTS, pages, count)));
	PG_RETURN_INT64(count);
}

/* slot(table, page) reads the page, and returns where it landed. */
Datum
bufmap_slot(PG_FUNCTION_ARGS)
{
	Cache	   *cache = peer_table(PG_GETARG_INT32(0));
	int			slot = SimpleLruReadPage_ReadOnly(&cache->ctl, PG_GETARG_INT32(1), InvalidTransactionId);

	LWLockRelease(cache->ctl.shared->ControlLock);
	PG_RETURN_INT64(slot);
}

#else

Datum
bufmap_load_slru(PG_FUNCTION_ARGS)
{
	elog(ERROR, "this server's SLRU has banks");
}

Datum
bufmap_slot(PG_FUNCTION_ARGS)
{
	return bufmap_load_slru(fcinfo);
}

#endif
