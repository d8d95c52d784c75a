/* What a request sets for all its cases. `ae-bench --help` says what each means. */
#ifndef AETIMERS_BENCH_SETTINGS_H
#define AETIMERS_BENCH_SETTINGS_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum { EXIT_USAGE = 2 };

typedef struct Settings {
    uint64_t seed;
    uint32_t operationsPerPass;
    double cancelShare;
    double effort;
    double maxSeconds;
    double timedShare; /* The share of a script to time; 0 lets the warm-up decide. */
    int tries;         /* For a sample that loses the processor. */
    int probesQueues;  /* Whether a bare queue is also probed: see queue_probe.h. */
} Settings;

extern Settings settings;
/* Set by a signal to end. Whatever takes long in the main process must then end early. */
extern volatile sig_atomic_t interrupted;

#endif
