#include "machine.h"
#include "harness.h"
#include "poller.h"
#ifdef __linux__
#include "timerfd_double.h"
#endif

#define MACHINE_ITSELF
#include "machine_calls.h"

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { NO_INTERRUPTION = -1, SIGNAL = -1 };

Machine machine;
static long long interruptionTime;
static int interruptionFd;

void resetMachine(bool simulated) {
    /* Not a whole millisecond, as a real clock seldom is. */
    machine = (Machine){.simulated = simulated, .now = 1000 * SECOND + 123456};
    interruptionTime = NO_INTERRUPTION;
#ifdef __linux__
    simulateTimerfd(simulated ? &machine.now : NULL);
#endif
}

void writeAfter(long long nanoseconds, int fd) {
    interruptionTime = machine.now + nanoseconds;
    interruptionFd = fd;
}

void signalAfter(long long nanoseconds) {
    writeAfter(nanoseconds, SIGNAL);
}

int machineClockGettime(clockid_t clock, struct timespec *time) {
    if (!machine.simulated) return clock_gettime(clock, time);
    machine.clockReads++;
    machine.now += machine.clockStep;
    if (machine.clockError) {
        errno = machine.clockError;
        return -1;
    }
    /* Any other clock is treated as the wall clock, so that a loop that reads one is caught. */
    long long step = clock == CLOCK_MONOTONIC ? 0 : 1700000000 + machine.wallStep;
    time->tv_sec = (time_t)(machine.now / SECOND + step);
    time->tv_nsec = (long)(machine.now % SECOND);
    return 0;
}

long long monotonicNow(void) {
    if (machine.simulated) return machine.now;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Relaxed, or it would order threads that the library does not, and hide their races. */
static atomic_llong blocks;

static void countBlocks(int change) {
    atomic_fetch_add_explicit(&blocks, change, memory_order_relaxed);
}

void *machineCalloc(size_t count, size_t size) {
    void *block = calloc(count, size);
    countBlocks(block != NULL);
    return block;
}

void machineFree(void *block) {
    countBlocks(-(block != NULL));
    free(block);
}

void *machineMmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
    void *block = mmap(address, size, access, flags, fd, offset);
    countBlocks(block != MAP_FAILED);
    return block;
}

int machineMunmap(void *address, size_t size) {
    countBlocks(-1);
    return munmap(address, size);
}

long long allocatedBlocks(void) {
    return atomic_load(&blocks);
}

static int failOnce(int *error) {
    errno = *error;
    *error = 0;
    return -1;
}

/* The build gives the back end's own two functions these names. */
int realPollerAdd(aePoller *poller, int fd, int watched, int added);
int realPollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready);

int aePollerAdd(aePoller *poller, int fd, int watched, int added) {
    if (machine.registrationError) return failOnce(&machine.registrationError);
    return realPollerAdd(poller, fd, watched, added);
}

/* Whether the poller's alarm rings by `limit`. If so, the time moves on to then. */
static bool alarmEndsSleep(aePoller *poller, long long limit) {
#ifdef __linux__
    return lastTimerfd() >= 0 && timerfdEndsSleep(aePollerDescriptor(poller), &machine.now, limit);
#else
    (void)poller;
    (void)limit;
    return false;
#endif
}

int aePollerWait(aePoller *poller, long long timeoutNs, aeReadyEvent *ready) {
    if (!machine.simulated) {
        int found = realPollerWait(poller, timeoutNs, ready);
        if (found < 0 && errno == EINTR) machine.interruptedPolls++;
        return found;
    }
    REQUIRE(++machine.polls < 1000000); /* Or else the loop is spinning. */
    machine.sleeps += timeoutNs != 0;
    machine.lastTimeout = timeoutNs;
    if (machine.pollError) return failOnce(&machine.pollError);
    bool hasRung = alarmEndsSleep(poller, machine.now);
    int count = realPollerWait(poller, 0, ready);
    if (count != 0 || timeoutNs == 0 || hasRung) return count;

    /* Like the back ends, it cuts a very long sleep short. */
    long long end = machine.now + (timeoutNs < DAY ? timeoutNs : DAY) + machine.oversleep;
    bool isInterrupted =
        interruptionTime != NO_INTERRUPTION && (timeoutNs < 0 || interruptionTime <= end);
    long long limit = isInterrupted ? interruptionTime : timeoutNs < 0 ? LLONG_MAX : end;
    if (alarmEndsSleep(poller, limit)) return realPollerWait(poller, 0, ready);
    if (!isInterrupted) {
        if (timeoutNs < 0) ck_abort_msg("The loop would sleep for ever");
        machine.now = end;
        return 0;
    }
    if (interruptionTime > machine.now) machine.now = interruptionTime;
    interruptionTime = NO_INTERRUPTION;
    if (interruptionFd == SIGNAL) {
        errno = EINTR;
        return -1;
    }
    REQUIRE(write(interruptionFd, "x", 1) == 1);
    return realPollerWait(poller, 0, ready);
}
