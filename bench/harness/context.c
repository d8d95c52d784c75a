#include "context.h"

#include "implementations.h"
#include "runner.h"
#include "settings.h"

#include <ae.h>
#include <stdio.h>
#include <string.h>

void contextAddNumber(const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.16g", value);
    runnerAddContext(key, text);
}

typedef struct List {
    char text[512];
} List;

static void append(List *list, const char *name) {
    size_t length = strlen(list->text);
    snprintf(list->text + length, sizeof list->text - length, "%s%s", length ? "," : "", name);
}

void contextDescribeRun(void) {
    List strategies = {""}, missing = {""};
    for (size_t i = 0; i < implementationCount; i++) {
        const Implementation *each = &implementations[i];
        if (!each->adapter) {
            append(&missing, each->name);
        } else if (!each->strategy) {
            char key[64];
            snprintf(key, sizeof key, "%s_version", each->name);
            runnerAddContext(key, each->version);
        } else if (strcmp(each->name, each->strategy) == 0) {
            append(&strategies, each->name);
        }
    }
    runnerAddContext("ae_strategies", strategies.text);
    runnerAddContext("ae_missing_peers", missing.text[0] ? missing.text : "none");
    runnerAddContext("ae_default_timer", defaultStrategy);
    runnerAddContext("ae_poller", aeGetApiName());
    runnerAddContext("ae_version", BENCH_VERSION);
    runnerAddContext("ae_compiler", BENCH_COMPILER);
    runnerAddContext("ae_buildtype", BENCH_BUILDTYPE);
#ifdef HAVE_CALLGRIND
    runnerAddContext("ae_callgrind", "yes");
#else
    runnerAddContext("ae_callgrind", "no");
#endif
    contextAddNumber("ae_seed", (double)settings.seed);
    contextAddNumber("ae_operations_per_pass", settings.operationsPerPass);
    contextAddNumber("ae_cancel_share", settings.cancelShare);
    contextAddNumber("ae_durations", settings.durations);
    contextAddNumber("ae_effort", settings.effort);
    contextAddNumber("ae_max_seconds", settings.maxSeconds);
}
