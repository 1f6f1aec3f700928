/*
 * The storage manager's table of open relations: dynahash as smgr.c makes it,
 * and simplehash as the thread's patch does, under the thread's hashes.
 */
#include "peer.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"

#define CAPACITY 400

typedef struct
{
	uint32		space,
				database,
				relation,
				backend;
} Key;

/* As large as version 15's SMgrRelationData. */
typedef struct
{
	Key			key;
	uint32		slot;
	char		rest[92];
} Relation;

typedef struct
{
	int			status;
	uint32		hash;
	Relation   *relation;
} Bucket;

static inline const Key *
key_of(const Op *op)
{
	return (const Key *) op->tag.lanes;
}

static inline bool
same_key(const Key *a, const Key *b)
{
	return a->relation == b->relation && a->database == b->database &&
		a->backend == b->backend && a->space == b->space;
}

/*
 * A bucket's key is the pointer to its relation, which starts with the real key.
 * Each caller passes its own hash, inlined, so one table type serves them all.
 */
#define SH_PREFIX relations
#define SH_ELEMENT_TYPE Bucket
#define SH_KEY_TYPE Relation *
#define SH_KEY relation
#define SH_HASH_KEY(table, key) (pg_unreachable(), 0)
#define SH_EQUAL(table, a, b) same_key(&(a)->key, &(b)->key)
#define SH_STORE_HASH
#define SH_GET_HASH(table, bucket) ((bucket)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static inline uint32
bytes(const Key *key)
{
	return hash_bytes((const unsigned char *) key, sizeof(Key));
}

static inline uint32
rotate_in(uint32 hash, uint32 number)
{
	return (hash << 1 | hash >> 31) ^ murmurhash32(number);
}

static inline uint32
rotate_xor(const Key *key)
{
	return rotate_in(rotate_in(rotate_in(murmurhash32(key->space), key->database), key->relation), key->backend);
}

static inline uint32
trivial(const Key *key)
{
	return key->relation;
}

static inline uint32
combine(const Key *key)
{
	uint32		hash = hash_combine(murmurhash32(key->space), murmurhash32(key->database));

	return hash_combine(hash_combine(hash, murmurhash32(key->relation)), murmurhash32(key->backend));
}

#define SIMPLEHASH_PLAYER(hash) \
static uint32 \
play_##hash(void *table, const Op *op, const Op *end) \
{ \
	uint32		wrong = 0; \
\
	for (; op < end; op++) \
		wrong |= relations_lookup_hash(table, (Relation *) key_of(op), hash(key_of(op)))->relation->slot ^ op->slot; \
	return wrong; \
}

SIMPLEHASH_PLAYER(bytes)
SIMPLEHASH_PLAYER(rotate_xor)
SIMPLEHASH_PLAYER(trivial)
SIMPLEHASH_PLAYER(combine)

static relations_hash *
fill_simplehash(uint32 (*hash) (const Key *), const Op *op, long count)
{
	relations_hash *table = relations_create(peer_memory, CAPACITY, NULL);

	for (const Op *end = op + count; op < end; op++)
	{
		Relation   *relation = peer_allocate(sizeof(Relation));
		bool		found;

		relation->key = *key_of(op);
		relation->slot = op->slot;
		relations_insert_hash(table, relation, hash(key_of(op)), &found);
	}
	return table;
}

static uint32
trivial_callback(const void *key, Size size)
{
	return trivial(key);
}

static int
match_callback(const void *a, const void *b, Size size)
{
	return !same_key(a, b);
}

static uint32
play_dynahash(void *table, const Op *op, const Op *end)
{
	uint32		wrong = 0;

	for (; op < end; op++)
		wrong |= ((Relation *) hash_search(table, key_of(op), HASH_FIND, NULL))->slot ^ op->slot;
	return wrong;
}

static HTAB *
fill_dynahash(int flags, const Op *op, long count)
{
	HASHCTL		ctl = {.keysize = sizeof(Key),.entrysize = sizeof(Relation),.hcxt = peer_memory,
	.hash = trivial_callback,.match = match_callback};
	HTAB	   *table = hash_create("relations", CAPACITY, &ctl, HASH_ELEM | HASH_CONTEXT | flags);

	for (const Op *end = op + count; op < end; op++)
		((Relation *) hash_search(table, key_of(op), HASH_ENTER, NULL))->slot = op->slot;
	return table;
}

/* Every probe must be one of the entries. */
PG_FUNCTION_INFO_V1(bufmap_load_relations);
Datum
bufmap_load_relations(PG_FUNCTION_ARGS)
{
	long		count;
	Op		   *entries = peer_begin(fcinfo, &count);

	peer_enter(play_dynahash, fill_dynahash(HASH_BLOBS, entries, count));
	peer_enter(play_dynahash, fill_dynahash(HASH_FUNCTION | HASH_COMPARE, entries, count));
	peer_enter(play_bytes, fill_simplehash(bytes, entries, count));
	peer_enter(play_rotate_xor, fill_simplehash(rotate_xor, entries, count));
	peer_enter(play_trivial, fill_simplehash(trivial, entries, count));
	peer_enter(play_combine, fill_simplehash(combine, entries, count));
	PG_RETURN_INT64(count);
}
