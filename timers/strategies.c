/* The registry of this build's timer strategies, which finds one by its index or its name. */
#include "strategies.h"

#ifndef AE_DEFAULT_TIMER
#define AE_DEFAULT_TIMER "wheel"
#endif

/* The build defines this list, with an X(name, symbol) for each outside strategy. The name is a
 * string, or NULL for a strategy that keeps its own. */
#ifndef AE_OUTSIDE_STRATEGIES
#define AE_OUTSIDE_STRATEGIES(X)
#endif

#define AE_DECLARE_STRATEGY(name, symbol) extern const aeTimerStrategy symbol;
AE_BUILT_IN_STRATEGIES(AE_DECLARE_STRATEGY)
AE_OUTSIDE_STRATEGIES(AE_DECLARE_STRATEGY)

#define AE_REGISTER_BUILT_IN(name, symbol) {#name, &(symbol)},
#define AE_REGISTER_OUTSIDE(name, symbol) {name, &(symbol)},
static const struct {
    const char *name;
    const aeTimerStrategy *strategy;
} registry[] = {AE_BUILT_IN_STRATEGIES(AE_REGISTER_BUILT_IN)
                    AE_OUTSIDE_STRATEGIES(AE_REGISTER_OUTSIDE)};

#ifdef AE_COUNT_WORK
aeTimerWorkCounts aeTimerWork;
#endif

const aeTimerStrategy *aeStrategyAt(int index) {
    return (size_t)index < sizeof registry / sizeof registry[0] ? registry[index].strategy : NULL;
}

const char *aeStrategyName(const aeTimerStrategy *strategy) {
    for (int index = 0; aeStrategyAt(index); index++)
        if (aeStrategyAt(index) == strategy && registry[index].name) return registry[index].name;
    return strategy ? strategy->name : NULL;
}

static int lowerCase(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Not strcasecmp, which follows the program's locale: in Turkish, "LIST" is not "list". */
static bool isSameName(const char *a, const char *b, bool ignoresCase) {
    for (; *a == *b || (ignoresCase && lowerCase(*a) == lowerCase(*b)); a++, b++)
        if (!*a) return true;
    return false;
}

const aeTimerStrategy *aeStrategyNamed(const char *name) {
    if (!name) name = AE_DEFAULT_TIMER;
    /* The exact name comes first, since outside strategies may differ in letter case alone. */
    for (int ignoresCase = 0; ignoresCase <= 1; ignoresCase++)
        for (int index = 0; aeStrategyAt(index); index++)
            if (isSameName(aeStrategyName(aeStrategyAt(index)), name, ignoresCase))
                return aeStrategyAt(index);
    return NULL;
}
