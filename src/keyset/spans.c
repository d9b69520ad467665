/*
 * spans.c
 *	  Collects keys and ranges into sorted, disjoint, closed intervals.
 *
 * A single key is a span of its own, except that consecutive integers share
 * one.  When the spans outgrow their budget they collapse into one.
 */
#include "postgres.h"

#include "keyset/spans.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#define FIRST_CAPACITY 16

static inline int
compare(KeyType *type, Datum left, Datum right)
{
	return compare_with(type, &type->compare_keys, left, right);
}

#define ST_SORT sort_spans
#define ST_ELEMENT_TYPE Span
#define ST_COMPARE_ARG_TYPE KeyType
#define ST_COMPARE(a, b, type) compare(type, (a)->low, (b)->low)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Datum
keep_value(SpanCollector *collector, Datum value)
{
	int			length = collector->type->length;
	MemoryContext caller = MemoryContextSwitchTo(collector->values);

	value = datumCopy(value, false, length);
	collector->value_bytes += GetMemoryChunkSpace(DatumGetPointer(value));
	MemoryContextSwitchTo(caller);
	return value;
}

static Span
keep_span(SpanCollector *collector, Span span)
{
	bool		is_point = span.low == span.high;

	if (collector->type->by_value)
		return span;
	span.low = keep_value(collector, span.low);
	span.high = is_point ? span.low : keep_value(collector, span.high);
	return span;
}

static MemoryContext
create_value_context(MemoryContext parent)
{
	return AllocSetContextCreate(parent, "pg_pushdown spans", ALLOCSET_SMALL_SIZES);
}

/* Frees the values that are no longer the end of any span. */
static void
release_values(SpanCollector *collector)
{
	MemoryContext old = collector->values;

	if (collector->type->by_value)
		return;
	collector->values = create_value_context(MemoryContextGetParent(old));
	collector->value_bytes = 0;
	for (int i = 0; i < collector->count; i++)
		collector->spans[i] = keep_span(collector, collector->spans[i]);
	MemoryContextDelete(old);
}

/* Whether next, which starts no earlier, leaves no gap after span. */
static bool
continues(KeyType *type, Span span, Span next)
{
	return compare(type, next.low, span.high) <= 0 ||
		(is_integer_key(type) && next.low - 1 == span.high);
}

static void
extend(KeyType *type, Span *span, Span other)
{
	if (compare(type, other.high, span->high) > 0)
		span->high = other.high;
}

static void
merge_spans(SpanCollector *collector)
{
	Span	   *spans = collector->spans;
	int			kept = 0;

	sort_spans(spans, collector->count, collector->type);
	for (int i = 0; i < collector->count; i++)
	{
		if (kept > 0 && (collector->collapsed ||
						 continues(collector->type, spans[kept - 1], spans[i])))
			extend(collector->type, &spans[kept - 1], spans[i]);
		else
			spans[kept++] = spans[i];
	}
	collector->count = kept;
}

static Size
bytes_used(const SpanCollector *collector)
{
	return collector->count * sizeof(Span) + collector->value_bytes;
}

/* Half the budget is held back, for growing the array and moving values. */
static bool
is_full(const SpanCollector *collector)
{
	return bytes_used(collector) >= collector->budget / 2;
}

static void
make_room(SpanCollector *collector)
{
	merge_spans(collector);
	release_values(collector);
	if (!collector->collapsed && bytes_used(collector) >= collector->budget / 4)
		collapse_spans(collector);
}

void
begin_spans(SpanCollector *collector, KeyType *type, Size budget)
{
	*collector = (SpanCollector) {
		.type = type,
		.budget = budget,
		.values = type->by_value ? NULL : create_value_context(CurrentMemoryContext),
		.spans = palloc(FIRST_CAPACITY * sizeof(Span)),
		.capacity = FIRST_CAPACITY,
	};
}

/* Gives up the gaps, now and for all spans to come. */
void
collapse_spans(SpanCollector *collector)
{
	collector->collapsed = true;
	merge_spans(collector);
	release_values(collector);
}

/* Absorbs the span into the last one if that is quick to see. */
static bool
absorb(SpanCollector *collector, Span span)
{
	KeyType    *type = collector->type;
	Span	   *last = &collector->spans[collector->count - 1];

	if (collector->collapsed)
	{
		if (compare(type, span.low, last->low) < 0)
			last->low = keep_span(collector, span).low;
		if (compare(type, span.high, last->high) > 0)
			last->high = keep_span(collector, span).high;
		return true;
	}
	if (!is_integer_key(type) || (int64) span.low < (int64) last->low ||
		!continues(type, *last, span))
		return false;
	extend(type, last, span);
	return true;
}

void
add_span(SpanCollector *collector, Span span)
{
	if (is_full(collector))
		make_room(collector);
	if (collector->count > 0 && absorb(collector, span))
		return;

	if (collector->count == collector->capacity)
	{
		collector->capacity *= 2;
		collector->spans = repalloc(collector->spans,
									collector->capacity * sizeof(Span));
	}
	collector->spans[collector->count++] = keep_span(collector, span);
}

void
finish_spans(SpanCollector *collector)
{
	merge_spans(collector);
}
