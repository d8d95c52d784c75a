/* A small shared library that brings the harness's clock, poll and heap into another link-map
 * namespace, which would otherwise have those of its own copy of libc. */
#ifndef AETIMERS_BENCH_LIBC_RELAY_H
#define AETIMERS_BENCH_LIBC_RELAY_H

#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>

#define LIBC_RELAY_FILE "libc-relay.so"

typedef struct LibcRelay {
    int (*getTime)(clockid_t, struct timespec *);
    int (*getTimeOfDay)(struct timeval *, void *);
    int (*poll)(int, struct epoll_event *, int, int);
    int (*createTimer)(int, int);
    int (*setTimer)(int, int, const struct itimerspec *, struct itimerspec *);
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
} LibcRelay;

#endif
