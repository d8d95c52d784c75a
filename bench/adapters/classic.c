/* The calls of ae.h alone, which is all that an unmodified program makes: on this library, or on a
 * shared library of the user's. A call through these pointers costs what one through the PLT does.
 */
#include "libc_relay.h"

#include <ae.h>
#include <dlfcn.h>
#include <err.h>
#include <malloc.h>

typedef struct Api {
    aeEventLoop *(*aeCreateEventLoop)(int);
    void (*aeDeleteEventLoop)(aeEventLoop *);
    int (*aeProcessEvents)(aeEventLoop *, int);
    int (*aeCreateFileEvent)(aeEventLoop *, int, int, aeFileProc *, void *);
    long long (*aeCreateTimeEvent)(aeEventLoop *, long long, aeTimeProc *, void *,
                                   aeEventFinalizerProc *);
    int (*aeDeleteTimeEvent)(aeEventLoop *, long long);
} Api;

static Api api, loadedApi;

#define AE(function) api.function
#include "ae_common.h"

static int endTimer(aeEventLoop *eventLoop, long long id, void *data) {
    (void)eventLoop, (void)id, (void)data;
    return AE_NOMORE;
}

/* Redis 7.4's ae crashes in a pass that finds nothing but ended timers. So where all timers can
 * end, the loop gets one more, which is due in thirty years. */
static aeEventLoop *createLoop(void) {
    aeEventLoop *created = api.aeCreateEventLoop(trial.setSize);
    bool allCanEnd = trial.reaction == REACTION_END && trial.workload->kind != KIND_NEAREST &&
                     !trialHas(TRAIT_REAL_CLOCK);
    if (created && allCanEnd) api.aeCreateTimeEvent(created, 1000000000000, endTimer, NULL, NULL);
    return created;
}

/* Each creation reads the clock. */
static void loopRefreshTime(void) {}

static int onTimeEvent(aeEventLoop *eventLoop, long long id, void *data) {
    (void)eventLoop, (void)id;
    Delay next = onTimer(asNumber(data));
    return next.ns ? (int)delayInMs(next) : AE_NOMORE;
}

ALWAYS_INLINE void timerArm(uint32_t timer, Delay delay) {
    keepId(timer, api.aeCreateTimeEvent(loop, delayInMs(delay), onTimeEvent, asData(timer), NULL));
}

ALWAYS_INLINE void timerMove(uint32_t timer, Delay delay) {
    timerCancel(timer);
    timerArm(timer, delay);
}

static aeEventLoop *createOwnLoop(int setSize) {
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = trial.strategy;
    return aeCreateEventLoopWith(setSize, &options);
}

static void runOwn(void) {
    api = (Api){createOwnLoop,     aeDeleteEventLoop, aeProcessEvents,
                aeCreateFileEvent, aeCreateTimeEvent, aeDeleteTimeEvent};
    runWorkload();
}

static LibcRelay *libcRelay;
static const LibcRelay plainLibc = {clock_gettime, gettimeofday, malloc,  calloc,
                                    realloc,       free,         memalign};
static const LibcRelay countingLibc = {clock_gettime,  gettimeofday, countedMalloc, countedCalloc,
                                       countedRealloc, countedFree,  memalign};

static void *findSymbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol) errx(EXIT_USAGE, "--classic-ae: %s", dlerror());
    return symbol;
}

#define LOAD(library, function) (*(void **)&loadedApi.function = findSymbol(library, #function))

/* Under dlopen the library's calls to its own functions would reach ours, which have the same
 * names, and under RTLD_DEEPBIND it would miss the harness's clock. So it gets a namespace of its
 * own, whose first object relays the clock and the heap. */
static const char *load(void) {
    Lmid_t namespace;
    void *relayLibrary = dlmopen(LM_ID_NEWLM, "$ORIGIN/" LIBC_RELAY_FILE, RTLD_NOW);
    if (!relayLibrary || dlinfo(relayLibrary, RTLD_DI_LMID, &namespace) != 0)
        errx(EXIT_FAILURE, "--classic-ae: %s", dlerror());
    libcRelay = findSymbol(relayLibrary, "libcRelay");
    *libcRelay = plainLibc;

    /* A name without a slash would be looked for along the library path. */
    char *path = realpath(settings.classicPath, NULL);
    if (!path) err(EXIT_USAGE, "--classic-ae: %s", settings.classicPath);
    void *library = dlmopen(namespace, path, RTLD_NOW);
    free(path);
    if (!library) errx(EXIT_USAGE, "--classic-ae: %s", dlerror());
    LOAD(library, aeCreateEventLoop);
    LOAD(library, aeDeleteEventLoop);
    LOAD(library, aeProcessEvents);
    LOAD(library, aeCreateFileEvent);
    LOAD(library, aeCreateTimeEvent);
    LOAD(library, aeDeleteTimeEvent);
    return settings.classicPath;
}

static void runLoaded(void) {
    api = loadedApi;
    *libcRelay = trial.workload->kind == KIND_MEMORY ? countingLibc : plainLibc;
    runWorkload();
}

const Adapter ownClassicAdapter = {NULL, NULL, runOwn};
const Adapter loadedClassicAdapter = {load, lacksGranularity, runLoaded};
