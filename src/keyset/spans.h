/*
 * spans.h
 *	  Collects keys and ranges into sorted, disjoint, closed intervals.
 */
#ifndef PUSHDOWN_SPANS_H
#define PUSHDOWN_SPANS_H

#include "keyset/keytype.h"

typedef struct Span
{
	Datum		low;
	Datum		high;
} Span;

typedef struct SpanCollector
{
	KeyType    *type;
	Size		budget;
	MemoryContext values;		/* holds ends that are passed by reference */
	Size		value_bytes;
	Span	   *spans;
	int			count;
	int			capacity;
	bool		collapsed;		/* only the outermost bounds are kept */
} SpanCollector;

extern void begin_spans(SpanCollector *collector, KeyType *type, Size budget);
extern void add_span(SpanCollector *collector, Span span);
extern void collapse_spans(SpanCollector *collector);
extern void finish_spans(SpanCollector *collector);

#endif							/* PUSHDOWN_SPANS_H */
