/* A small shared library that brings the harness's clock into another link-map namespace. */
#ifndef AETIMERS_BENCH_CLOCK_RELAY_H
#define AETIMERS_BENCH_CLOCK_RELAY_H

#include <sys/time.h>
#include <time.h>

#define CLOCK_RELAY_FILE "clock-relay.so"

typedef struct ClockRelay {
    int (*getTime)(clockid_t, struct timespec *);
    int (*getTimeOfDay)(struct timeval *, void *);
} ClockRelay;

#endif
