/*
 * members.h
 *	  A set of 64-bit integers: join keys themselves, or their hash codes.
 */
#ifndef PUSHDOWN_MEMBERS_H
#define PUSHDOWN_MEMBERS_H

typedef enum MemberForm
{
	MEMBERS_BOUNDS,				/* everything from min to max */
	MEMBERS_BITMAP,				/* bit (value & mask) */
	MEMBERS_HASH,				/* open addressing; min marks a free slot */
	MEMBERS_BLOOM,				/* three bits of one word */
} MemberForm;

typedef struct Members
{
	MemberForm	form;
	bool		exact;			/* has no false positives */
	int64		min;			/* greater than max if the set is empty */
	int64		max;
	int64		count;			/* distinct if exact, else at most this many */
	uint64		nwords;			/* a power of two, or zero */
	uint64	   *words;
} Members;

typedef struct MemberCollector
{
	Members		members;		/* takes the values once the list is full */
	Size		budget;
	int64	   *list;
	Size		length;
	Size		capacity;
} MemberCollector;

/* With this budget the set stays exact. */
#define UNLIMITED_BUDGET (SIZE_MAX / 2)

extern void begin_members(MemberCollector *collector, Size budget);
extern void add_member(MemberCollector *collector, int64 value);
extern Members finish_members(MemberCollector *collector);
extern Members members_between(int64 min, int64 max);
extern int	select_members(const Members *members, const Datum *values,
						   uint16 *rows, int count);

#endif							/* PUSHDOWN_MEMBERS_H */
