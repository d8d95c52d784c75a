/* Checks strategies against the model: the one that --timer names, or else every outside one.
 * Exit status 0: they conform, and stdout has their names, one to a line. 1: one is refused.
 * 2: nothing was checked. */
#include "ae_ext.h"
#include "search.h"
#include "strategies.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CONFORMS, REFUSED, NOT_CHECKED };
enum { LONGEST_NAME = 48 };

/* How many of the strategies from index `first` on have this name. */
static int strategiesNamed(const char *name, int first) {
    int count = 0;
    for (int i = first; aeStrategyAt(i); i++)
        count += aeGetTimerNameAt(i) && strcmp(aeGetTimerNameAt(i), name) == 0;
    return count;
}

/* The name goes into case names, file names, filters and LaTeX. */
static const char *faultInName(const char *name) {
    if (!name || name[0] < 'a' || name[0] > 'z' || strlen(name) > LONGEST_NAME ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.")])
        return "its name must be a letter from a to z, then at most 47 of a-z, 0-9, _, - and .";
    if (strategiesNamed(name, AE_BUILT_IN_COUNT) > 1)
        return "its name is taken by another outside strategy; change the .name of one";
    if (strategiesNamed(name, 0) > 1) return "its name is taken by a built-in strategy";
    return NULL;
}

static const char *faultInTable(const aeTimerStrategy *strategy) {
    if (strategy->entrySize < sizeof(aeTimerEntry) || strategy->entrySize % _Alignof(aeTimerEntry))
        return "entrySize must be the size of a struct that starts with an aeTimerEntry";
    if (strategy->stateSize == 0) return "stateSize must not be 0";
    if (!strategy->insert || !strategy->remove || !strategy->move || !strategy->nearest ||
        !strategy->collect || !strategy->check)
        return "insert, remove, move, nearest, collect and check must all be set";
    return faultInName(aeStrategyName(strategy));
}

/* All are looked at, whichever is to be checked: one bad name makes a choice by name unsafe. */
static bool outsideTablesAreSound(void) {
    for (int i = AE_BUILT_IN_COUNT; aeStrategyAt(i); i++) {
        const char *name = aeGetTimerNameAt(i), *fault = faultInTable(aeStrategyAt(i));
        if (!fault) continue;
        fprintf(stderr, "The strategy \"%s\" is refused: %s.\n", name ? name : "", fault);
        return false;
    }
    return true;
}

static int usage(void) {
    fprintf(stderr, "Usage: ae-conformance [--seed N] [--timer NAME]\n"
                    "Without NAME, it checks the strategies of -Dextra_timer and -Dextra_timers.\n"
                    "This build has:");
    for (int i = 0; aeGetTimerNameAt(i); i++)
        fprintf(stderr, " %s", aeGetTimerNameAt(i));
    fprintf(stderr, "\n");
    return NOT_CHECKED;
}

static bool parseSeed(const char *text, uint64_t *seed) {
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    return text[0] && !text[strspn(text, "0123456789")] && errno == 0;
}

static int judge(const char *name, uint64_t firstSeed, uint64_t seeds) {
    for (uint64_t i = 0; i < seeds; i++) {
        if (seedPasses(firstSeed + i, name)) continue;
        fprintf(stderr, "The strategy \"%s\" is refused.\n", name);
        return REFUSED;
    }
    puts(name);
    return CONFORMS;
}

int main(int argc, char **argv) {
    if (!outsideTablesAreSound()) return REFUSED;

    const char *name = NULL;
    uint64_t firstSeed = 0, seeds = SEEDS_IN_USE;
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 == argc) return usage();
        if (strcmp(argv[i], "--timer") == 0)
            name = argv[i + 1];
        else if (strcmp(argv[i], "--seed") == 0 && parseSeed(argv[i + 1], &firstSeed))
            seeds = 1;
        else
            return usage();
    }

    unsetenv("AE_TRACE"); /* It would write a file for each of some thousand loops. */
    if (name) return aeStrategyNamed(name) ? judge(name, firstSeed, seeds) : usage();
    if (!aeStrategyAt(AE_BUILT_IN_COUNT)) return usage();
    for (int i = AE_BUILT_IN_COUNT; aeStrategyAt(i); i++)
        if (judge(aeGetTimerNameAt(i), firstSeed, seeds) == REFUSED) return REFUSED;
    return CONFORMS;
}
