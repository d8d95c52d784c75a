/* Builds the list of implementations: our strategies, other queues, and other loops. */
#include "implementations.h"

#include "settings.h"

#include <ae_ext.h>
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

const char *defaultStrategy;

static GPtrArray *implementations;

/* The build makes BENCH_PEERS from adapters/peers.txt: a PEER for each one that it found. */
#define PEER(name) extern const Adapter name##Adapter;
BENCH_PEERS
#undef PEER

static void add(Implementation given) {
    given.version = given.adapter ? g_utf8_make_valid(given.adapter->prepare(), -1) : "";
    g_ptr_array_add(implementations, g_memdup2(&given, sizeof given));
}

static void addPeer(const char *name, const Adapter *adapter) {
    add((Implementation){name, "peer", "Another event loop", .adapter = adapter});
}

/* The build puts the queues' modules in a folder beside the engine's. */
static char *inQueuesFolder(const char *name) {
    g_autofree char *engine = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(engine);
    return g_build_filename(folder, "../queues", name, NULL);
}

static Implementation loadQueue(const char *path) {
    const aeQueueAdapter *(*describe)(void) = NULL;
    void *module = dlopen(path, RTLD_NOW);
    if (module) *(void **)&describe = dlsym(module, "aeDescribeQueue");
    if (!describe) errx(EXIT_FAILURE, "%s", dlerror());
    return (Implementation){.module = module, .queue = describe()};
}

/* A name goes into flags and the names of cases, which are in lower case and have no spaces. */
static void addQueues(const char *path) {
    Implementation each = loadQueue(path);
    do {
        const aeQueueAdapter *queue = each.queue;
        if (!queue || !queue->name || !*queue->name || !queue->source || !queue->create ||
            !queue->destroy || !queue->arm || !queue->cancel || !queue->next || !queue->expire ||
            queue->tickNs < 0)
            errx(EXIT_FAILURE,
                 "%s: an adapter needs a name, a source, all six functions, and a "
                 "tick of 0 or more",
                 g_path_get_basename(path));
        each.name =
            g_strcanon(g_ascii_strdown(queue->name, -1), G_CSET_a_2_z G_CSET_DIGITS "._", '-');
        each.role = "queue";
        each.description = "A bare queue";
        add(each);
    } while ((each.queue = each.queue->another));
}

static void addStrategy(int index) {
    bool isBuiltIn = index < BENCH_BUILT_IN_STRATEGIES;
    g_autofree char *file = g_strdup_printf("strategy-%d.so", index), *path = inQueuesFolder(file);
    Implementation strategy = loadQueue(path);
    strategy.name = strategy.strategy = aeGetTimerNameAt(index);
    strategy.role = isBuiltIn ? "strategy" : "outside";
    strategy.description = isBuiltIn ? "A built-in strategy" : "An outside strategy";
    strategy.adapter = &aetimersAdapter;
    add(strategy);
}

/* bench/run builds more for a run, in the folder `added`. */
static void addOtherQueues(void) {
    addQueues(inQueuesFolder("floor.so"));
    addQueues(inQueuesFolder("plain-heap.so"));
    GDir *added = g_dir_open(inQueuesFolder("added"), 0, NULL);
    for (const char *name; added && (name = g_dir_read_name(added));)
        addQueues(g_build_filename(inQueuesFolder("added"), name, NULL));
    if (added) g_dir_close(added);
}

void implementationsFind(const char *classicLibrary) {
    aeEventLoop *loop = aeCreateEventLoop(1);
    if (!loop) err(EXIT_USAGE, "cannot create a loop (does AE_TIMER name a strategy?)");
    defaultStrategy = aeGetTimerName(loop);
    aeDeleteEventLoop(loop);

    implementations = g_ptr_array_new();
    for (int i = 0; aeGetTimerNameAt(i); i++)
        addStrategy(i);
    addOtherQueues();
    add((Implementation){"wheel-kernel-timer", "calls",
                         "The wheel, with the loop option kernelTimer", &aetimersAdapter, "wheel",
                         .hasKernelTimer = true});
    add((Implementation){"classic-calls", "calls",
                         "The default strategy through the calls of ae.h alone",
                         &classicCallsAdapter, .strategy = defaultStrategy});
    add((Implementation){"classic-cached", "calls", "The calls of ae.h alone, with -Dclock=cached",
                         &classicCachedAdapter, .strategy = defaultStrategy});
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
        json_t *entry = json_pack("{ss ss ss ss}", "name", each->name, "role", each->role,
                                  "description", each->description, "version", each->version);
        const aeQueueAdapter *queue = each->queue;
        if (queue)
            json_object_update_new(entry, json_pack("{ss sI sb}", "author",
                                                    g_utf8_make_valid(queue->source, -1), "tick_ns",
                                                    (json_int_t)queue->tickNs, "ordered",
                                                    queue->isOrdered));
        json_array_append_new(list, entry);
    }
    return list;
}
