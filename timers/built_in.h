/* The built-in strategies, in the order that aeGetTimerNameAt gives them. To add one, write
 * timers/NAME.c, define a `const aeTimerStrategy` there, and add a line at the end. The build, the
 * library, the tests and the benchmark all learn of it from this list.
 *
 * timers/meson.build and CI read this file as text, so keep one X(NAME, symbol) to a line. */
#ifndef AETIMERS_BUILT_IN_H
#define AETIMERS_BUILT_IN_H

/* A build that leaves some out defines a shorter list. */
#ifndef AE_BUILT_IN_STRATEGIES
#define AE_BUILT_IN_STRATEGIES(X)                                                                  \
    X(list, aeTimerList)                                                                           \
    X(sorted, aeTimerSorted)                                                                       \
    X(skiplist, aeTimerSkiplist)                                                                   \
    X(heap, aeTimerHeap)                                                                           \
    X(wheel, aeTimerWheel)
#endif

/* Numbers them, only so that the last constant counts them. */
#define AE_NUMBER_STRATEGY(name, symbol) AE_INDEX_OF_##name,
enum { AE_BUILT_IN_STRATEGIES(AE_NUMBER_STRATEGY) AE_BUILT_IN_COUNT };

#endif
