/* Builds the list of implementations: our strategies, the classic calls and the peers. */
#include "implementations.h"

#include "settings.h"

#include <ae_ext.h>
#include <err.h>
#include <stdlib.h>

const char *defaultStrategy;

static GPtrArray *implementations;

/* The build makes BENCH_PEERS from adapters/peers.txt: a PEER for each one that it found. */
#define PEER(name) extern const Adapter name##Adapter;
BENCH_PEERS
#undef PEER

static Implementation *add(const char *name, const char *role, const char *description,
                           const Adapter *adapter, const char *strategy) {
    Implementation *added = g_new(Implementation, 1);
    *added =
        (Implementation){name,    role,     description,
                         adapter, strategy, .version = g_utf8_make_valid(adapter->prepare(), -1)};
    g_ptr_array_add(implementations, added);
    return added;
}

static void addPeer(const char *name, const Adapter *adapter) {
    add(name, "peer", "Another event loop", adapter, NULL);
}

void implementationsFind(const char *classicLibrary) {
    aeEventLoop *loop = aeCreateEventLoop(1);
    if (!loop) err(EXIT_USAGE, "cannot create a loop (does AE_TIMER name a strategy?)");
    defaultStrategy = aeGetTimerName(loop);
    aeDeleteEventLoop(loop);

    implementations = g_ptr_array_new();
    for (int i = 0; aeGetTimerNameAt(i); i++) {
        const char *name = aeGetTimerNameAt(i);
        if (i < BENCH_BUILT_IN_STRATEGIES)
            add(name, "strategy", "A built-in strategy", &aetimersAdapter, name);
        else
            add(name, "outside", "An outside strategy", &aetimersAdapter, name);
    }
    add("wheel-kernel-timer", "calls", "The wheel, with the loop option kernelTimer",
        &aetimersAdapter, "wheel")
        ->hasKernelTimer = true;
    add("classic-calls", "calls", "The default strategy through the calls of ae.h alone",
        &classicCallsAdapter, defaultStrategy);
    add("classic-cached", "calls", "The calls of ae.h alone, with -Dclock=cached",
        &classicCachedAdapter, defaultStrategy);
#define PEER(name) addPeer(#name, &name##Adapter);
    BENCH_PEERS
    classicLibraryPath = classicLibrary;
    if (classicLibrary) addPeer("classic", &classicLibraryAdapter);
}

const Implementation *implementationNamed(const char *name) {
    for (guint i = 0; i < implementations->len; i++)
        if (g_str_equal(((Implementation *)implementations->pdata[i])->name, name))
            return implementations->pdata[i];
    errx(EXIT_FAILURE, "this build has no implementation %s", name);
}

json_t *implementationsDescribe(void) {
    json_t *list = json_array();
    for (guint i = 0; i < implementations->len; i++) {
        const Implementation *each = implementations->pdata[i];
        json_array_append_new(list, json_pack("{ss ss ss ss}", "name", each->name, "role",
                                              each->role, "description", each->description,
                                              "version", each->version));
    }
    return list;
}
