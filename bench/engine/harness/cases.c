/* Registers each case with Google Benchmark, and takes its samples when that runs it. */
#include "cases.h"

#include "blocks.h"
#include "google_benchmark.h"
#include "overhead.h"
#include "replay.h"
#include "sampler.h"
#include "script/writer.h"

#include <err.h>

enum { EXIT_INTERRUPTED = 128 + SIGINT };

Settings settings;
volatile sig_atomic_t interrupted;

static int failures;

/* The script of any synthetic workload at n = 0: with no timers, only empty passes are left. */
static Script *writeEmptyPasses(const Workload *workload) {
    Writer *writer = writerNew(0, NULL, NULL);
    long long passes = turnsWorthTiming(workload, 1, 0);
    for (long long pass = -passes / 10; pass < passes; pass++) {
        if (pass == 0) writerStartTiming(writer);
        writerPass(writer, 0);
    }
    return writerFinish(writer, passes, false);
}

/* A script is written once for all implementations. Only one workload's are kept, as a script for a
 * million timers takes hundreds of megabytes. */
static Script *scriptFor(const Workload *workload, uint32_t n) {
    static const Workload *keptFor;
    static GHashTable *keptBySize;
    if (!workload->writeScript) return NULL;
    if (!keptBySize)
        keptBySize = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)scriptFree);
    if (workload != keptFor) g_hash_table_remove_all(keptBySize);
    keptFor = workload;
    if (!g_hash_table_contains(keptBySize, GUINT_TO_POINTER(n)))
        g_hash_table_insert(keptBySize, GUINT_TO_POINTER(n),
                            n || workload->isTrace ? workload->writeScript(workload, n)
                                                   : writeEmptyPasses(workload));
    return g_hash_table_lookup(keptBySize, GUINT_TO_POINTER(n));
}

static Sample sampleCase(Trial self) {
    if (!interrupted) self.script = scriptFor(self.workload, self.n);
    if (interrupted) return (Sample){.problem = "skipped: interrupted"};
    if (!self.script) return takeSample(self, self.workload->run);
    if (workloadHas(self.workload, "overhead")) return takeSample(self, overheadOfScript);
    return takeSample(self, self.workload->hasWorkingSet ? timeWithWorkingSet : replayTrial);
}

static BenchmarkResult runCase(void *data) {
    static Sample sample;
    sample = sampleCase(*(Trial *)data);
    failures += g_str_has_prefix(sample.problem, "failed:");
    if (sample.problem[0]) return (BenchmarkResult){.problem = sample.problem};
    for (int i = 0; i < sample.counterCount; i++)
        benchmarkSetCounter(sample.counters[i].name, sample.counters[i].value);
    benchmarkSetCounter("seconds", sample.seconds);
    benchmarkSetCounter("operations", sample.operations);
    return (BenchmarkResult){sample.operations, (double)sample.wallNs, (double)sample.cpuNs, NULL};
}

static void addCases(json_t *requested) {
    const Workload *workload = workloadFromRequest(requested);
    size_t index;
    json_t *each;
    json_array_foreach(json_object_get(requested, "cases"), index, each) {
        Trial *self = g_new0(Trial, 1);
        const char *implementation = NULL;
        json_unpack(each, "{ss ss si}", "name", &self->name, "implementation", &implementation, "n",
                    &self->n);
        self->workload = workload;
        self->implementation = implementationNamed(implementation);
        benchmarkAddCase(self->name, runCase, self);
    }
}

static void readSettings(json_t *given) {
    json_int_t seed = 0;
    json_error_t error;
    if (json_unpack_ex(given, &error, 0, "{sI si sF sF sF sF si sb}", "seed", &seed,
                       "operations_per_pass", &settings.operationsPerPass, "cancel_share",
                       &settings.cancelShare, "effort", &settings.effort, "max_seconds",
                       &settings.maxSeconds, "timed_share", &settings.timedShare, "tries",
                       &settings.tries, "probes_queues", &settings.probesQueues) != 0)
        errx(EXIT_FAILURE, "the request's settings: %s", error.text);
    settings.seed = (uint64_t)seed;
}

static void noteInterrupt(int signal) {
    (void)signal;
    interrupted = 1;
}

/* An interrupted run goes on to skip the remaining cases, so that its results are whole. */
static void catchInterrupts(void) {
    struct sigaction action = {.sa_handler = noteInterrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup, or in a script's background, these are ignored and must stay so. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, NULL);
    if (signal(SIGQUIT, SIG_IGN) != SIG_IGN) sigaction(SIGQUIT, &action, NULL);
}

int casesRun(json_t *request) {
    catchInterrupts();
    readSettings(json_object_get(request, "settings"));
    implementationsFind(json_string_value(json_object_get(request, "classic_library")));
    size_t index;
    const char *key;
    json_t *each;
    json_array_foreach(json_object_get(request, "workloads"), index, each) {
        addCases(each);
    }
    json_object_foreach(json_object_get(request, "context"), key, each) {
        benchmarkAddContext(key, json_string_value(each));
    }

    if (!benchmarkRunCases())
        errx(EXIT_FAILURE, "a case is named workload/implementation/n; --list gives the names, "
                           "and --sizes adds sizes that are no power of ten");
    if (failures) warnx("%d of the cases failed", failures);
    if (interrupted) return EXIT_INTERRUPTED;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
