#include "cases.h"

#include "estimate.h"
#include "footprint.h"
#include "replay.h"
#include "runner.h"
#include "settings.h"
#include "trial.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_CALLGRIND
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

enum { EXIT_INTERRUPTED = 128 + SIGINT };

typedef struct Outcome {
    bool known;
    uint64_t checksum;
    long long fired, passes;
} Outcome;

typedef struct Case {
    char name[128];
    char obstacle[128]; /* Why it does not run, or empty. */
    const Implementation *implementation;
    Outcome outcome;
    struct Row *row;
} Case;

/* The cases that must agree with each other. */
typedef struct Row {
    const Workload *workload;
    uint32_t n;
    Case cases[MAX_IMPLEMENTATIONS];
    struct Row *next;
} Row;

static Row *rows;
static volatile sig_atomic_t interrupted;
static int failures;

static void stopTrial(int signal) {
    trialStopped = 1;
    if (signal != SIGALRM) interrupted = 1;
}

/* The estimate can be far off, for a structure that it has never heard of above all. */
static unsigned secondsUntilGivingUp(void) {
    if (settings.maxSeconds == 0 || RUNNING_ON_VALGRIND) return 0;
    return (unsigned)ceil(fmax(2, 4 * settings.maxSeconds));
}

static bool isClose(long long a, long long b) {
    return llabs(a - b) <= 3 + (a + b) / 100;
}

/* Strategies must do exactly the same. Peers round times, so their counts may be 2% off. */
static void compareOutcomes(const Case *own, const Case *other) {
    const Outcome *a = &own->outcome, *b = &other->outcome;
    bool agree = own->implementation->strategy && other->implementation->strategy
                     ? a->checksum == b->checksum && a->fired == b->fired && a->passes == b->passes
                     : isClose(a->fired, b->fired) && isClose(a->passes, b->passes);
    if (agree) return;
    trialProblem("failed: fired %lld in %lld passes with checksum %llx, but %s fired %lld in %lld "
                 "with %llx",
                 a->fired, a->passes, (unsigned long long)a->checksum, other->implementation->name,
                 b->fired, b->passes, (unsigned long long)b->checksum);
}

static void recordOutcome(Case *self) {
    runnerSetCounter("fired", (double)trial.timedFired);
    runnerSetCounter("passes", (double)trial.timedPasses);
    if (trialHas(TRAIT_REAL_CLOCK)) return;

    /* Folded to 48 bits, which a counter's double holds exactly. */
    uint64_t checksum = (trial.checksum ^ (trial.checksum << 16)) >> 16;
    runnerSetCounter("checksum", (double)checksum);
    long long comparablePasses = trial.workload->kind == KIND_NEAREST ? 0 : trial.passes;
    self->outcome = (Outcome){true, checksum, trial.fired, comparablePasses};
    for (size_t i = 0; i < implementationCount; i++)
        if (self->row->cases[i].outcome.known) compareOutcomes(self, &self->row->cases[i]);
}

static void runTrial(const Implementation *implementation) {
    if (trial.workload->kind == KIND_REPLAY)
        replayRunTrial();
    else if (implementation->strategy && trialHas(TRAIT_CLASSIC))
        ownClassicAdapter.runTrial();
    else
        implementation->adapter->runTrial();
}

static long long runCase(void *data, const char **problem) {
    Case *self = data;
    trialStopped = 0;
    if (interrupted || self->obstacle[0]) {
        *problem = self->obstacle[0] ? self->obstacle : "skipped: interrupted";
        return 0;
    }
    trialBegin(self->name, self->row->workload, self->row->n, self->implementation->strategy,
               planCase(self->row->workload, self->implementation, self->row->n));
    alarm(secondsUntilGivingUp());
    runTrial(self->implementation);
    alarm(0);
    trialEnd();

    if (interrupted) trialProblem("skipped: interrupted");
    if (trialStopped)
        trialProblem("skipped: given up after %u s; see --max-seconds", secondsUntilGivingUp());
    if (trial.operations == 0) trialProblem("skipped: no operation was timed; raise --effort");
    if (!trial.problem[0]) recordOutcome(self);
    if (!trial.problem[0]) return trial.operations;
    failures += strncmp(trial.problem, "failed:", strlen("failed:")) == 0;
    *problem = trial.problem;
    return 0;
}

static void findObstacle(Case *self, double seconds) {
    const Workload *workload = self->row->workload;
    const Adapter *adapter = self->implementation->adapter;
    const char *lack = adapter->lacks ? adapter->lacks(workload) : NULL;
    if (workload->kind == KIND_REPLAY && !self->implementation->strategy)
        lack = "a trace replays on the library's virtual clock";
    if (lack)
        snprintf(self->obstacle, sizeof self->obstacle, "unsupported: %s", lack);
    else if (settings.maxSeconds > 0 && seconds > settings.maxSeconds)
        snprintf(self->obstacle, sizeof self->obstacle,
                 "skipped: would take about %.*f s, and --max-seconds is %g", seconds < 10 ? 2 : 0,
                 seconds, settings.maxSeconds);
}

void casesAdd(const Workload *workload, uint32_t n, const bool chosen[MAX_IMPLEMENTATIONS]) {
    Row *row = allocateArray(1, sizeof *row);
    *row = (Row){.workload = workloadAtSize(workload, n), .n = n, .next = rows};
    rows = row;
    for (size_t i = 0; i < implementationCount; i++) {
        if (!chosen[i]) continue;
        Case *self = &row->cases[i];
        self->row = row;
        self->implementation = &implementations[i];
        snprintf(self->name, sizeof self->name, "%s/%s/%u", workload->name, implementations[i].name,
                 n);
        double seconds = estimateSeconds(row->workload, self->implementation, n);
        findObstacle(self, seconds);
        if (settings.plan)
            printf("%s\t%.4f\t%s\n", self->name, seconds, self->obstacle);
        else
            runnerAddCase(self->name, runCase, self);
    }
}

int casesRun(void) {
    /* An interrupted run goes on to skip the remaining cases, so that its results are whole. */
    struct sigaction action = {.sa_handler = stopTrial, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    if (!runnerRunCases())
        errx(EXIT_FAILURE, "a case is named workload/implementation/n; --list gives the names, "
                           "and --sizes adds sizes that are no power of ten");
    if (failures) warnx("%d of the cases failed", failures);
    if (interrupted) return EXIT_INTERRUPTED;
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
