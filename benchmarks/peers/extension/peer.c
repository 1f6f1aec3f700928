/* What the experiments share: their scripts, their memory and the clock. */
#include "peer.h"

#include <time.h>

#include "utils/builtins.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC;

typedef struct
{
	Player		player;
	void	   *table;
	long		cursor;
} Contestant;

MemoryContext peer_memory;

static Contestant contestants[8];
static int	contestant_count;
static Op  *probes;
static long probe_count;

void *
peer_allocate(Size size)
{
	return MemoryContextAllocExtended(peer_memory, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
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
	ops = peer_allocate(*count * sizeof(Op));
	if (fread(ops, sizeof(Op), *count, file) != (size_t) *count)
		elog(ERROR, "cannot read %s: %m", path);
	fclose(file);
	return ops;
}

Op *
peer_begin(FunctionCallInfo fcinfo, long *count)
{
	contestant_count = 0;
	if (peer_memory != NULL)
		MemoryContextDelete(peer_memory);
	peer_memory = AllocSetContextCreate(TopMemoryContext, "bufmap", ALLOCSET_DEFAULT_SIZES);
	probes = read_ops(text_to_cstring(PG_GETARG_TEXT_PP(1)), &probe_count);
	if (probe_count == 0)
		elog(ERROR, "there are no probes");
	return read_ops(text_to_cstring(PG_GETARG_TEXT_PP(0)), count);
}

void
peer_enter(Player player, void *table)
{
	if (contestant_count == lengthof(contestants))
		elog(ERROR, "there are too many tables");
	contestants[contestant_count++] = (Contestant) {player, table, 0};
}

static Contestant *
contestant(int number)
{
	if (number < 0 || number >= contestant_count)
		elog(ERROR, "there is no table %d", number);
	return &contestants[number];
}

void *
peer_table(int number)
{
	return contestant(number)->table;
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
	Contestant *c = contestant(PG_GETARG_INT32(0));
	int64		left = PG_GETARG_INT64(1);
	int64		start = nanoseconds();

	while (left > 0)
	{
		long		from = c->cursor;
		long		to = Min(from + left, probe_count);

		if (c->player(c->table, probes + from, probes + to) != 0)
			elog(ERROR, "wrong result");
		c->cursor = to % probe_count;
		left -= to - from;
	}
	PG_RETURN_INT64(nanoseconds() - start);
}
