/* The adapters that use only ae.h, as an unmodified program does. They drive either this library or
 * a shared library of the user's. Both are called through function pointers, which costs the same
 * as an ordinary call into a shared library. */
#include "libc_relay.h"
#include "system/footprint.h"

#include <ae.h>
#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

typedef struct Api {
    aeEventLoop *(*aeCreateEventLoop)(int);
    void (*aeDeleteEventLoop)(aeEventLoop *);
    int (*aeProcessEvents)(aeEventLoop *, int);
    void (*aeMain)(aeEventLoop *);
    void (*aeStop)(aeEventLoop *);
    int (*aeCreateFileEvent)(aeEventLoop *, int, int, aeFileProc *, void *);
    long long (*aeCreateTimeEvent)(aeEventLoop *, long long, aeTimeProc *, void *,
                                   aeEventFinalizerProc *);
    int (*aeDeleteTimeEvent)(aeEventLoop *, long long);
} Api;

static Api api, loadedApi;

#define AE(function) api.function
#include "ae_common.h"

static bool readsClockToArm;

static long long delayMs(const Step *step) {
    return (long long)delayIn(NS_PER_MS, step);
}

static int onTimeEvent(aeEventLoop *eventLoop, long long id, void *data) {
    (void)eventLoop;
    long long *heldId = handleOf(asNumber(data));
    /* If the callback moves its timer, it makes a new one, and this one ends by returning. */
    *heldId = AE_DELETED_EVENT_ID;
    const Step *ending = reportFiring(data);
    if (ending->kind != STEP_REARM) return AE_NOMORE;
    if (*heldId != AE_DELETED_EVENT_ID || ending->ns / NS_PER_MS > INT_MAX) {
        move(heldId, ending);
        return AE_NOMORE;
    }
    *heldId = id;
    return (int)delayMs(ending);
}

static inline void arm(void *handle, const Step *step) {
    long long *id = handle;
    *id = api.aeCreateTimeEvent(loop, delayMs(step), onTimeEvent, asData(step->timer), NULL);
    if (*id == AE_ERR) err(EXIT_FAILURE, "creating a timer");
}

static inline void cancel(void *handle) {
    long long *id = handle;
    if (*id != AE_DELETED_EVENT_ID) api.aeDeleteTimeEvent(loop, *id);
    *id = AE_DELETED_EVENT_ID;
}

static inline void move(void *handle, const Step *step) {
    cancel(handle);
    arm(handle, step);
}

static void pass(StepKind kind) {
    (void)kind;
    api.aeProcessEvents(loop, AE_ALL_EVENTS);
}

/* ---- On this library ---- */

static aeEventLoop *createOwnLoop(int setSize) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = setup.strategy;
    options.kernelTimer = setup.hasKernelTimer;
    options.clock = readsClockToArm ? AE_CLOCK_PRECISE : AE_CLOCK_CACHED;
    return aeCreateEventLoopWith(setSize, &options);
}

static const char *openOwn(const LoopSetup *given, bool preciseClock) {
    if (given->granularityNs) return NO_SUCH_GRANULARITY;
    if (given->countsMemory) return "unsupported: its memory is that of the default strategy";
    api = (Api){createOwnLoop, aeDeleteEventLoop, aeProcessEvents,   aeMain,
                aeStop,        aeCreateFileEvent, aeCreateTimeEvent, aeDeleteTimeEvent};
    readsClockToArm = preciseClock;
    return openWith(given, createOwnLoop);
}

static const char *openPrecise(const LoopSetup *given) {
    return openOwn(given, true);
}

static const char *openCached(const LoopSetup *given) {
    return openOwn(given, false);
}

static const char *prepareOwn(void) {
    return BENCH_VERSION;
}

/* ---- On a library of the user's ---- */

enum { EXIT_BAD_LIBRARY = 2 };

const char *classicLibraryPath;

static LibcRelay *libcRelay;
#define HARNESS_CALLS clock_gettime, gettimeofday, epoll_wait, timerfd_create, timerfd_settime
static const LibcRelay plainLibc = {HARNESS_CALLS, malloc, calloc, realloc, free, memalign};
static const LibcRelay countingLibc = {HARNESS_CALLS,  countedMalloc, countedCalloc,
                                       countedRealloc, countedFree,   memalign};

static void *findSymbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol) errx(EXIT_BAD_LIBRARY, "--classic-ae: %s", dlerror());
    return symbol;
}

#define LOAD(library, function) (*(void **)&loadedApi.function = findSymbol(library, #function))

/* Loads the user's library. With plain dlopen, its calls to its own functions would reach ours,
 * which have the same names. With RTLD_DEEPBIND it would bypass the harness's clock. So it gets a
 * linker namespace of its own, in which libc_relay.c is loaded first, to forward the clock, the
 * poll and malloc to the harness. */
static const char *load(void) {
    Lmid_t namespace;
    void *relayLibrary = dlmopen(LM_ID_NEWLM, "$ORIGIN/" LIBC_RELAY_FILE, RTLD_NOW);
    if (!relayLibrary || dlinfo(relayLibrary, RTLD_DI_LMID, &namespace) != 0)
        errx(EXIT_FAILURE, "--classic-ae: %s", dlerror());
    libcRelay = findSymbol(relayLibrary, "libcRelay");
    *libcRelay = plainLibc;

    /* A name without a slash would be looked for along the library path. */
    char *path = realpath(classicLibraryPath, NULL);
    if (!path) err(EXIT_BAD_LIBRARY, "--classic-ae: %s", classicLibraryPath);
    void *library = dlmopen(namespace, path, RTLD_NOW);
    free(path);
    if (!library) errx(EXIT_BAD_LIBRARY, "--classic-ae: %s", dlerror());
    LOAD(library, aeCreateEventLoop);
    LOAD(library, aeDeleteEventLoop);
    LOAD(library, aeProcessEvents);
    LOAD(library, aeMain);
    LOAD(library, aeStop);
    LOAD(library, aeCreateFileEvent);
    LOAD(library, aeCreateTimeEvent);
    LOAD(library, aeDeleteTimeEvent);
    return classicLibraryPath;
}

static int endTimer(aeEventLoop *eventLoop, long long id, void *data) {
    (void)eventLoop, (void)id, (void)data;
    return AE_NOMORE;
}

static const char *openLoaded(const LoopSetup *given) {
    if (given->granularityNs) return NO_SUCH_GRANULARITY;
    api = loadedApi;
    *libcRelay = given->countsMemory ? countingLibc : plainLibc;
    readsClockToArm = true;
    const char *problem = openWith(given, api.aeCreateEventLoop);
    /* Redis 7.4's ae crashes in a pass that finds nothing but ended timers. So the loop gets one
     * more, which is due in thirty years. */
    if (!problem && setup.timerCount)
        api.aeCreateTimeEvent(loop, 1000000000000, endTimer, NULL, NULL);
    return problem;
}

/* With a precise clock, each arming reads the time for itself. */
static void refreshTime(void) {
    if (!readsClockToArm) aeUpdateNow(loop);
}

#define CLASSIC_ADAPTER(prepareIt, openIt)                                                         \
    {                                                                                              \
        .handleBytes = sizeof(long long), .unitNs = NS_PER_MS, .prepare = (prepareIt),             \
        .open = (openIt), .close = closeLoop, .operate = operate, .pass = pass, .run = run,        \
        .stop = stop, .refreshTime = refreshTime                                                   \
    }

const Adapter classicCallsAdapter = CLASSIC_ADAPTER(prepareOwn, openPrecise);
const Adapter classicCachedAdapter = CLASSIC_ADAPTER(prepareOwn, openCached);
const Adapter classicLibraryAdapter = CLASSIC_ADAPTER(load, openLoaded);
