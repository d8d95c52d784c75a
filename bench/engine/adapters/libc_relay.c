/* Defines the libc functions that a library loaded with --classic-ae must share with the harness,
 * and forwards each through `libcRelay`, which classic.c fills in. */
#include "libc_relay.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

LibcRelay libcRelay;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved.
int clock_gettime(clockid_t clock, struct timespec *time) {
    return libcRelay.getTime(clock, time);
}

int gettimeofday(struct timeval *restrict time, void *restrict zone) {
    return libcRelay.getTimeOfDay(time, zone);
}

int epoll_wait(int fd, struct epoll_event *events, int room, int timeoutMs) {
    return libcRelay.poll(fd, events, room, timeoutMs);
}

int timerfd_create(int clock, int flags) {
    return libcRelay.createTimer(clock, flags);
}

int timerfd_settime(int fd, int flags, const struct itimerspec *value, struct itimerspec *old) {
    return libcRelay.setTimer(fd, flags, value, old);
}

void *malloc(size_t size) {
    return libcRelay.malloc(size);
}

void *calloc(size_t count, size_t size) {
    return libcRelay.calloc(count, size);
}

void *realloc(void *block, size_t size) {
    return libcRelay.realloc(block, size);
}

void free(void *block) {
    libcRelay.free(block);
}

/* Aligned blocks also end up in `free`, so they must come from the same heap. */
void *memalign(size_t alignment, size_t size) {
    return libcRelay.memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return libcRelay.memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = libcRelay.memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
