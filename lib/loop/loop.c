/* Creating and deleting a loop, and the calls that only set or report its state. */
#include "loop.h"
#include "environment.h"
#include "fork.h"
#include "strategies.h"

#include <string.h>

#ifndef AE_DEFAULT_CLOCK
#define AE_DEFAULT_CLOCK AE_CLOCK_PRECISE
#endif

#ifndef AE_DEFAULT_KERNEL_TIMER
#define AE_DEFAULT_KERNEL_TIMER false
#endif

#ifndef AETIMERS_GRANULARITY
#define AETIMERS_GRANULARITY AE_NS_PER_MS
#elif AETIMERS_GRANULARITY < 1
#error "AETIMERS_GRANULARITY must be a whole number of nanoseconds, from 1 up"
#endif

/* Copies the caller's options into `options`, and returns whether they are valid.
 *
 * The caller's struct may come from an older or a newer header. Fields that it lacks take their
 * defaults; fields that we lack must be zero, since we could not honour them. aeLoopOptions must
 * always end in a long long: if it ended in padding, a field added there would not change its size,
 * and we could not tell whether the caller has that field. */
static bool readOptions(const aeLoopOptions *given, aeLoopOptions *options) {
    static const aeLoopOptions defaults = AE_LOOP_OPTIONS_INIT;
    *options = defaults;
    if (!given) given = &defaults;
    if (given->size < offsetof(aeLoopOptions, sleepGranularity)) return false;
    for (size_t byte = sizeof *options; byte < given->size; byte++)
        if (((const char *)given)[byte]) return false;
    memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    if (options->clock == AE_CLOCK_DEFAULT) options->clock = AE_DEFAULT_CLOCK;
    return options->sleepGranularity >= 0 &&
           (options->clock == AE_CLOCK_PRECISE || options->clock == AE_CLOCK_CACHED) &&
           (!options->allocator || (options->allocator->allocate && options->allocator->release));
}

static bool wantsKernelTimer(const aeLoopOptions *options) {
    return (options->kernelTimer || AE_DEFAULT_KERNEL_TIMER) && !options->noKernelTimer &&
           !options->virtualClock;
}

/* Frees a loop, even one whose creation failed half way. Keeps errno. */
static void destroy(aeEventLoop *loop) {
    int savedErrno = errno;
    if (loop->trace) aeTraceClose(loop->trace);
    aeStoreDestroy(&loop->timers.store);
    aeFilesDestroy(&loop->files, &loop->memory);
    aeMemory memory = loop->memory;
    aeRelease(&memory, loop, 1, sizeof *loop);
    errno = savedErrno;
}

__attribute__((cold)) static aeEventLoop *create(int setsize, const aeLoopOptions *chosen,
                                                 const aeTimerStrategy *strategy) {
    aeMemory memory = {0};
    if (chosen->allocator) memory.allocator = *chosen->allocator;
    aeEventLoop *loop = aeAllocate(&memory, 1, sizeof *loop);
    if (!loop) return NULL;
    loop->memory = memory;
    loop->timerName = aeStrategyName(strategy);
    loop->clock.granularityNs =
        chosen->sleepGranularity ? chosen->sleepGranularity : AETIMERS_GRANULARITY;
    loop->clock.isVirtual = chosen->virtualClock;
    loop->clock.delaysAreCached = chosen->clock == AE_CLOCK_CACHED;
    aeClockUpdate(&loop->clock);
    if (!aeFilesInit(&loop->files, &loop->memory, setsize) ||
        !aeStoreInit(&loop->timers.store, strategy, &loop->memory, &loop->clock) ||
        !aeTraceIfAsked(loop)) {
        destroy(loop);
        return NULL;
    }
    if (wantsKernelTimer(chosen)) aeAlarmOpen(&loop->alarm, loop->files.poller);
    return loop;
}

/* `cold` has code compiled for size, but must stay off every public call. In a program that is
 * optimised as a whole, as Redis is, it would spread to the caller, and from there to aeMain. So a
 * public call stays out of line, and reaches a cold function only behind a condition. */
__attribute__((noinline)) aeEventLoop *aeCreateEventLoopWith(int setsize,
                                                             const aeLoopOptions *options) {
    aeLoopOptions chosen;
    const aeTimerStrategy *strategy = NULL;
    if (readOptions(options, &chosen))
        strategy = aeStrategyNamed(chosen.timer ? chosen.timer : aeEnvironmentValue("AE_TIMER"));
    if (!strategy || setsize < 1) {
        errno = EINVAL;
        return NULL;
    }
    return create(setsize, &chosen, strategy);
}

aeEventLoop *aeCreateEventLoop(int setsize) {
    return aeCreateEventLoopWith(setsize, NULL);
}

__attribute__((cold)) static void endAndDestroy(aeEventLoop *loop) {
    aeSpareParentFromFinalizers(loop);
    aeEndAllTimers(loop);
    destroy(loop);
}

__attribute__((noinline)) void aeDeleteEventLoop(aeEventLoop *loop) {
    if (loop) endAndDestroy(loop);
}

void aeSetBeforeSleepProc(aeEventLoop *loop, aeBeforeSleepProc *proc) {
    loop->beforeSleep = proc;
}

void aeSetAfterSleepProc(aeEventLoop *loop, aeBeforeSleepProc *proc) {
    loop->afterSleep = proc;
}

void aeSetDontWait(aeEventLoop *loop, int noWait) {
    loop->dontWait = noWait;
}

void aeSetLoopData(aeEventLoop *loop, void *data) {
    loop->data = data;
}

void *aeGetLoopData(aeEventLoop *loop) {
    return loop->data;
}

char *aeGetApiName(void) {
    return (char *)aePollerName;
}

const char *aeGetTimerName(aeEventLoop *loop) {
    return loop->timerName;
}

const char *aeGetTimerNameAt(int index) {
    return aeStrategyName(aeStrategyAt(index));
}

long long aeGetCounter(aeEventLoop *loop, int counter) {
    switch (counter) {
    case AE_COUNTER_LIVE_TIMERS:
        return (long long)aeLiveTimers(&loop->timers);
    case AE_COUNTER_FIRED:
        return loop->timers.fired;
    case AE_COUNTER_CANCELLED:
        return loop->timers.cancelled;
    case AE_COUNTER_PASSES:
        return loop->passes;
    case AE_COUNTER_BYTES:
        return (long long)loop->memory.bytes;
    default:
        return aeFail(EINVAL);
    }
}

long long aeNow(aeEventLoop *loop) {
    return aeClockCached(&loop->clock);
}

long long aeUpdateNow(aeEventLoop *loop) {
    return aeClockUpdate(&loop->clock);
}

int aeAdvanceClock(aeEventLoop *loop, long long nanoseconds) {
    if (!loop->clock.isVirtual || nanoseconds < 0) return aeFail(EINVAL);
    aeClockSet(&loop->clock, aeAddNs(aeNow(loop), nanoseconds));
    return AE_OK;
}
