/*
 * Times lookups in PostgreSQL's own structures, on keys that the peers command
 * hands over in files. Everything lives in one backend's memory.
 *
 * Each experiment has a file with a function load(entries, probes), which makes
 * its tables anew and enters them. They are numbered from 0 in that order.
 */
#ifndef PEER_H
#define PEER_H

#include "postgres.h"

#include "fmgr.h"

/*
 * A key of up to five numbers, such as a buffer tag. PostgreSQL's own types
 * change their field names by version.
 */
typedef struct
{
	uint32		lanes[5];
} Tag;

/* A record of the files. */
typedef struct
{
	Tag			tag;
	uint32		slot;
} Op;

/* Looks up some probes, and returns the bits in which any result was wrong. */
typedef uint32 (*Player) (void *table, const Op *op, const Op *end);

/* Lasts until the next load. */
extern MemoryContext peer_memory;

/* Returns zeroed memory from peer_memory. */
extern void *peer_allocate(Size size);

/* Forgets the last experiment, reads load's files, and returns the entries. */
extern Op  *peer_begin(FunctionCallInfo fcinfo, long *count);

extern void peer_enter(Player player, void *table);

/* Returns the table of this number. */
extern void *peer_table(int number);

#endif
