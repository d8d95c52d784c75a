/* Numbers a trace's timers densely, so that the replay finds one by indexing. A label is the text
 * of an id cell, in either letter case. Both labels and numbers can be used again. */
#ifndef AETIMERS_BENCH_TRACE_LABELS_H
#define AETIMERS_BENCH_TRACE_LABELS_H

#include "csv.h"

#include <stdint.h>

enum { NO_TIMER = 0 };

typedef struct Label {
    CsvCell name;
    uint32_t next; /* In its bucket, or among the spare numbers. */
    bool listed;   /* labelsFind sees it. */
    bool running;  /* The reader's: the timer's callback is open. */
    bool wasReset; /* The reader's: since that callback started. */
} Label;

/* Starts as all zero. */
typedef struct Labels {
    Label *byTimer;
    uint32_t *buckets;
    uint32_t capacity; /* Of both arrays; a power of two. */
    uint32_t highest;  /* Numbers run from 1 to this. */
    uint32_t spare;
} Labels;

uint32_t labelsFind(const Labels *labels, CsvCell name);
/* NO_TIMER if memory ran out. The text of `name` must outlive the table. */
uint32_t labelsAdd(Labels *labels, CsvCell name);
bool labelsMatch(const Labels *labels, uint32_t timer, CsvCell name);
/* Frees the label. A timer deleted in its own callback keeps its number until that returns. */
void labelsUnlist(Labels *labels, uint32_t timer);
/* Frees the number of a timer that is no longer listed. */
void labelsRecycle(Labels *labels, uint32_t timer);
void labelsFree(Labels *labels);

#endif
