/* ae-bench: chooses the cases that the flags ask for, and hands them to Google Benchmark. */
#include "cases.h"
#include "context.h"
#include "footprint.h"
#include "replay.h"
#include "settings.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static void printList(void) {
    for (size_t i = 0; i < workloadCount; i++)
        printf("workload\t%s\t%s\n", workloads[i].name, workloads[i].description);
    for (size_t i = 0; i < implementationCount; i++) {
        const Implementation *each = &implementations[i];
        const char *role = each->adapter ? "peer" : "missing";
        if (each->strategy) role = strcmp(each->name, each->strategy) == 0 ? "strategy" : "twin";
        printf("%s\t%s\t%s\n", role, each->name, each->version);
    }
}

/* The name of a family, such as "hold", stands for its variants unless a workload has it. */
static bool chooseWorkload(const char *name, bool *chosen) {
    size_t length = strlen(name);
    for (size_t i = 0; i < workloadCount; i++) {
        if (strcmp(workloads[i].name, name) != 0) continue;
        if (workloads[i].kind == KIND_REPLAY && !settings.tracePath)
            errx(EXIT_USAGE, "the workload replay needs --trace=FILE");
        chosen[i] = true;
        return true;
    }
    bool found = false;
    for (size_t i = 0; i < workloadCount; i++) {
        const Workload *each = &workloads[i];
        if ((strcmp(name, "core") == 0 && (each->traits & TRAIT_CORE)) ||
            (strncmp(each->name, name, length) == 0 && each->name[length] == '-'))
            found = chosen[i] = true;
    }
    return found;
}

static void chooseWorkloads(bool *chosen) {
    for (size_t i = 0; i < workloadCount; i++)
        chosen[i] = !settings.workloads;
    for (char *rest = settings.workloads; rest;) {
        const char *name = strsep(&rest, ",");
        if (chooseWorkload(name, chosen)) continue;
        warnx("there is no workload \"%s\". Give core, the part of a name before its dash, or:",
              name);
        for (size_t i = 0; i < workloadCount; i++)
            fprintf(stderr, "  %s\n", workloads[i].name);
        exit(EXIT_USAGE);
    }
}

static size_t findImplementation(const char *name) {
    for (size_t i = 0; i < implementationCount; i++)
        if (strcmp(implementations[i].name, name) == 0) return i;
    warnx("there is no implementation \"%s\". These are known:", name);
    for (size_t i = 0; i < implementationCount; i++)
        fprintf(stderr, "  %s\n", implementations[i].name);
    if (!settings.classicPath) fputs("  classic, with --classic-ae=FILE\n", stderr);
    exit(EXIT_USAGE);
}

static void chooseImplementations(bool *chosen) {
    for (size_t i = 0; i < implementationCount; i++)
        chosen[i] = !settings.implementations;
    for (char *rest = settings.implementations; rest;)
        chosen[findImplementation(strsep(&rest, ","))] = true;
    for (size_t i = 0; i < implementationCount; i++) {
        const Implementation *each = &implementations[i];
        if (!chosen[i] || each->adapter) continue;
        warnx("%s is missing: install %s and set the build up again", each->name, each->version);
        if (settings.implementations) exit(EXIT_USAGE);
        chosen[i] = false;
    }
}

static void addCases(const Workload *workload, const bool *chosenImplementations) {
    if (workload->kind == KIND_REPLAY) {
        if (settings.tracePath) casesAdd(workload, replayPeakTimers(), chosenImplementations);
        return;
    }
    for (size_t i = 0; i < settings.sizeCount; i++)
        if (settings.sizes[i] > 0 || !(workload->traits & TRAIT_PROBE))
            casesAdd(workload, settings.sizes[i], chosenImplementations);
}

/* If this fails, the cases that need many descriptors say so. */
static void raiseDescriptorLimit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv) {
    memoryFixPolicy();
    raiseDescriptorLimit();
    settingsParse(argc, argv);
    implementationsFind();
    if (settings.list) {
        printList();
        return EXIT_SUCCESS;
    }

    bool *chosenWorkloads = allocateArray(workloadCount, sizeof(bool));
    bool chosenImplementations[MAX_IMPLEMENTATIONS] = {false};
    chooseWorkloads(chosenWorkloads);
    chooseImplementations(chosenImplementations);
    if (settings.tracePath) replayLoad(settings.tracePath);
    for (size_t i = 0; i < workloadCount; i++)
        if (chosenWorkloads[i]) addCases(&workloads[i], chosenImplementations);
    free(chosenWorkloads);
    if (settings.plan) return EXIT_SUCCESS;

    contextDescribeRun();
    return casesRun();
}
