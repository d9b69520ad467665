/*
 * members.c
 *	  A set of 64-bit integers: join keys themselves, or their hash codes.
 *
 * Values are listed until their spread is known, and then take the form that
 * is quickest to probe.  The list may use a third of the budget and the final
 * table the rest.  If the list fills up, the table is made at once and at its
 * largest; from there on the set may gain false positives.
 */
#include "postgres.h"

#include "keyset/members.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#define FIRST_CAPACITY 64

/* A bitmap is preferred if this small, or this dense. */
#define SMALL_BITMAP_WORDS 4096
#define BITMAP_WORDS_PER_VALUE 4

/* Most probes miss, and a miss ends only at a free slot. */
#define HASH_SLOTS_PER_VALUE 3

static inline uint64
scramble(int64 value)
{
	uint64		mixed = (uint64) value * UINT64CONST(0x9E3779B97F4A7C15);

	mixed = (mixed ^ (mixed >> 32)) * UINT64CONST(0xD6E8FEB86659FD93);
	return mixed ^ (mixed >> 32);
}

static inline uint64
bloom_bits(uint64 hash)
{
	return UINT64CONST(1) << (hash >> 58) |
		UINT64CONST(1) << (hash >> 52 & 63) |
		UINT64CONST(1) << (hash >> 46 & 63);
}

static inline uint64
spread(const Members *members)
{
	return (uint64) members->max - (uint64) members->min;
}

/* The slot that holds the value, or the free one where it belongs. */
static inline uint64
find_slot(const Members *members, int64 value)
{
	uint64		mask = members->nwords - 1;
	uint64		slot = scramble(value) & mask;

	while (members->words[slot] != (uint64) value &&
		   members->words[slot] != (uint64) members->min)
		slot = (slot + 1) & mask;
	return slot;
}

static inline void
insert(Members *members, int64 value)
{
	uint64		mask = members->nwords - 1;

	if (members->form == MEMBERS_BITMAP)
		members->words[(uint64) value >> 6 & mask] |= UINT64CONST(1) << (value & 63);
	else if (members->form == MEMBERS_HASH)
		members->words[find_slot(members, value)] = value;
	else
		members->words[scramble(value) & mask] |= bloom_bits(scramble(value));
}

static void
move_list_to_table(MemberCollector *collector, MemberForm form, uint64 nwords)
{
	Members    *members = &collector->members;
	uint64		blank = form == MEMBERS_HASH ? members->min : 0;

	members->form = form;
	members->nwords = nwords;
	members->words = MemoryContextAllocHuge(GetMemoryChunkContext(collector->list),
											nwords * sizeof(uint64));
	for (uint64 i = 0; i < nwords; i++)
		members->words[i] = blank;
	for (Size i = 0; i < collector->length; i++)
		insert(members, collector->list[i]);

	pfree(collector->list);
	collector->list = NULL;
}

static uint64
largest_table(const MemberCollector *collector)
{
	return pg_prevpower2_64(Max(collector->budget / 3 * 2 / sizeof(uint64), 1));
}

static void
make_room(MemberCollector *collector)
{
	uint64		nwords = largest_table(collector);

	if (collector->capacity * 2 * sizeof(int64) <= collector->budget / 3)
	{
		collector->capacity *= 2;
		collector->list = repalloc_huge(collector->list,
										collector->capacity * sizeof(int64));
	}
	else if (spread(&collector->members) / 64 < nwords)
		move_list_to_table(collector, MEMBERS_BITMAP, nwords);
	else
		move_list_to_table(collector, MEMBERS_BLOOM, nwords);
}

void
begin_members(MemberCollector *collector, Size budget)
{
	collector->members = members_between(PG_INT64_MAX, PG_INT64_MIN);
	collector->budget = budget;
	collector->length = 0;
	collector->capacity = FIRST_CAPACITY;
	collector->list = palloc(FIRST_CAPACITY * sizeof(int64));
}

void
add_member(MemberCollector *collector, int64 value)
{
	Members    *members = &collector->members;

	members->min = Min(members->min, value);
	members->max = Max(members->max, value);
	members->count++;

	if (collector->list != NULL && collector->length == collector->capacity)
		make_room(collector);
	if (collector->list != NULL)
		collector->list[collector->length++] = value;
	else
		insert(members, value);
}

static void
choose_table(MemberCollector *collector)
{
	uint64		limit = largest_table(collector);
	uint64		bitmap = spread(&collector->members) / 64 + 1;
	uint64		slots = collector->length * HASH_SLOTS_PER_VALUE;

	if (bitmap <= limit &&
		bitmap <= Max(SMALL_BITMAP_WORDS, collector->length * BITMAP_WORDS_PER_VALUE))
		move_list_to_table(collector, MEMBERS_BITMAP, pg_nextpower2_64(bitmap));
	else if (slots <= limit)
		move_list_to_table(collector, MEMBERS_HASH, pg_nextpower2_64(slots));
	else
		move_list_to_table(collector, MEMBERS_BLOOM,
						   Min(limit, pg_nextpower2_64(collector->length / 2 + 1)));
}

static int64
count_distinct(const Members *members)
{
	int64		count = 1;		/* min itself is in no hash slot */

	if (members->form == MEMBERS_BITMAP)
		return (int64) pg_popcount((const char *) members->words,
								   (int) (members->nwords * sizeof(uint64)));
	for (uint64 i = 0; i < members->nwords; i++)
		count += members->words[i] != (uint64) members->min;
	return count;
}

Members
finish_members(MemberCollector *collector)
{
	Members    *members = &collector->members;

	if (members->count == 0)
		return *members;
	if (collector->list != NULL)
		choose_table(collector);

	/* Values that arrived late may have wrapped around a bitmap. */
	members->exact = members->form == MEMBERS_HASH ||
		(members->form == MEMBERS_BITMAP && spread(members) / 64 < members->nwords);
	if (members->exact)
		members->count = count_distinct(members);
	return *members;
}

Members
members_between(int64 min, int64 max)
{
	return (Members) {.form = MEMBERS_BOUNDS, .exact = true, .min = min, .max = max};
}

static pg_attribute_always_inline bool
contains(const Members *members, MemberForm form, int64 value)
{
	uint64		mask = members->nwords - 1;
	bool		within = (uint64) value - (uint64) members->min <= spread(members);

	switch (form)
	{
		case MEMBERS_BITMAP:
			return within & (members->words[(uint64) value >> 6 & mask] >> (value & 63));
		case MEMBERS_HASH:
			return within &&
				members->words[find_slot(members, value)] == (uint64) value;
		case MEMBERS_BLOOM:
			return within & ((~members->words[scramble(value) & mask] &
							  bloom_bits(scramble(value))) == 0);
		default:
			return within;
	}
}

/* Compiled once per form.  Keeping a row takes no branch to mispredict. */
static pg_attribute_always_inline int
select_in_form(Members members, MemberForm form, const Datum *values,
			   uint16 *rows, int count)
{
	int			kept = 0;

	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += contains(&members, form, (int64) values[i]);
	}
	return kept;
}

/* Keeps rows[i] if values[i] may be a member, and returns how many are left. */
int
select_members(const Members *members, const Datum *values, uint16 *rows,
			   int count)
{
	if (members->min > members->max)
		return 0;

	switch (members->form)
	{
		case MEMBERS_BITMAP:
			return select_in_form(*members, MEMBERS_BITMAP, values, rows, count);
		case MEMBERS_HASH:
			return select_in_form(*members, MEMBERS_HASH, values, rows, count);
		case MEMBERS_BLOOM:
			return select_in_form(*members, MEMBERS_BLOOM, values, rows, count);
		default:
			return select_in_form(*members, MEMBERS_BOUNDS, values, rows, count);
	}
}
