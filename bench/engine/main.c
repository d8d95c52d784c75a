/* ae-engine: the part of the benchmark that is in C. People do not call it. bench/kit reads their
 * flags and files, and then asks it for one of these:
 *
 *   describe [LIBRARY]      Prints what this build has, as JSON. LIBRARY is a user's classic ae.
 *   convert EVENTS SCRIPTS  Makes a script of a trace's events, appends it to the file SCRIPTS, and
 *                           prints the trace's shape as JSON.
 *   scale SCRIPTS OFFSET K  Does the same for K copies of the script that is saved at OFFSET.
 *   measure REQUEST [FLAG]  Has Google Benchmark, with these flags, run the cases that the JSON
 *                           file REQUEST names. */
#include "harness/cases.h"
#include "harness/google_benchmark.h"
#include "harness/trial.h"
#include "script/from_trace.h"
#include "script/scaled.h"
#include "system/footprint.h"

#include <ae.h>
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>

/* GLib has no fatal error here but a failed allocation, for which it would dump core. */
static void endWithoutMemory(const char *domain, GLogLevelFlags level, const char *message,
                             void *data) {
    (void)domain, (void)level, (void)message, (void)data;
    if (trial.sample) trialEndOn("skipped: there is not enough memory");
    errx(EXIT_FAILURE, "there is not enough memory");
}

/* If this fails, the cases that need many descriptors say so. */
static void raiseDescriptorLimit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static int print(json_t *answer) {
    return json_dumpf(answer, stdout, JSON_REAL_PRECISION(10)) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int describe(const char *classicLibrary) {
    implementationsFind(classicLibrary);
    return print(json_pack(
        "{so so s{ss ss ss ss ss}}", "implementations", implementationsDescribe(), "workloads",
        workloadsDescribe(), "build", "default_timer", defaultStrategy, "poller", aeGetApiName(),
        "version", BENCH_VERSION, "compiler", BENCH_COMPILER, "buildtype", BENCH_BUILDTYPE));
}

static int convert(const char *eventsPath, const char *scriptsPath) {
    g_autofree TraceEvent *events = traceEventsLoad(eventsPath);
    const char *problem = NULL;
    Script *script = scriptFromTrace(events, &problem);
    if (!script) errx(EXIT_FAILURE, "%s", problem);
    return print(json_pack("{sI so}", "script_at", (json_int_t)scriptSave(script, scriptsPath),
                           "shape", traceShape(events, script)));
}

static int scale(const char *scriptsPath, const char *offset, const char *copies) {
    const Script *original = scriptLoad(scriptsPath, strtoll(offset, NULL, 10));
    if (!scriptHasOrdinaryTimes(original) || original->durationNs == 0)
        errx(EXIT_FAILURE, "--scale needs a trace whose passes span some time, and under 15 years");
    json_t *shape = json_object();
    Script *script = scriptScaled(original, (uint32_t)strtoul(copies, NULL, 10), shape);
    return print(json_pack("{sI so}", "script_at", (json_int_t)scriptSave(script, scriptsPath),
                           "shape", shape));
}

static int measure(int argc, char **argv) {
    json_error_t error;
    json_t *request = json_load_file(argv[2], 0, &error);
    if (!request) errx(EXIT_FAILURE, "%s", error.text);
    if (!benchmarkTakeFlags(argv[0], argc - 3, argv + 3)) return EXIT_USAGE;
    raiseDescriptorLimit();
    return casesRun(request);
}

int main(int argc, char **argv) {
    memoryFixPolicy();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, endWithoutMemory, NULL);
    /* Recording would be measured along with the library, and fill the disk. */
    unsetenv("AE_TRACE");
    if (argc >= 2 && g_str_equal(argv[1], "describe")) return describe(argv[2]);
    if (argc == 4 && g_str_equal(argv[1], "convert")) return convert(argv[2], argv[3]);
    if (argc == 5 && g_str_equal(argv[1], "scale")) return scale(argv[2], argv[3], argv[4]);
    if (argc >= 3 && g_str_equal(argv[1], "measure")) return measure(argc, argv);
    errx(EXIT_USAGE, "this program serves ae-bench and bench/run: call one of those");
}
