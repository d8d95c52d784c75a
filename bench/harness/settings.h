/* The program's own flags. */
#ifndef AETIMERS_BENCH_SETTINGS_H
#define AETIMERS_BENCH_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EXIT_USAGE = 2, MAX_SIZES = 64 };

typedef struct Settings {
    char *workloads, *implementations; /* Lists with commas, or NULL for all. */
    uint32_t sizes[MAX_SIZES];
    size_t sizeCount;
    uint64_t seed;
    uint32_t operationsPerPass;
    double cancelShare;
    uint32_t durations;
    double effort;
    double maxSeconds;
    const char *classicPath, *tracePath;
    bool plan, list;
} Settings;

extern Settings settings;

/* Exits with EXIT_USAGE on a wrong flag. */
void settingsParse(int argc, char **argv);

#endif
