/* Finds a bare queue's bytes for each timer, its longest call and its vain wake-ups, by playing
 * some steps again, after they have been timed. */
#ifndef AETIMERS_BENCH_QUEUE_PROBE_H
#define AETIMERS_BENCH_QUEUE_PROBE_H

#include <stddef.h>

void queueProbe(size_t from, size_t to);

#endif
