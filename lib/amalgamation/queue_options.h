/* -DAETIMERS_TIMER=heap chooses the default strategy. */
#ifndef AETIMERS_TIMER
#define AETIMERS_TIMER AE_USUAL_TIMER
#endif

/* #if cannot compare words. So a value is joined to a prefix, which gives the name of a number, or
 * for an unknown value an unknown name, which counts as 0. */
#define AE_JOIN_AS_WRITTEN(prefix, value) prefix##value
#define AE_JOIN(prefix, value) AE_JOIN_AS_WRITTEN(prefix, value)

#if !AE_JOIN(AE_TIMER_, AETIMERS_TIMER)
#error "AETIMERS_TIMER names no built-in strategy that is in this file"
#endif
#define AE_DIRECT_STRATEGY AE_JOIN(AE_SYMBOL_, AETIMERS_TIMER)
#define AE_DEFAULT_TIMER AE_DIRECT_STRATEGY.name

/* This marks what the library's files shared with each other. */
#ifndef AE_LOCAL
#define AE_LOCAL static
#endif

/* A header may offer helpers that go unused. The code is C11, which gcc and clang take as C99. */
#pragma GCC diagnostic ignored "-Wunused-function"
#if __STDC_VERSION__ < 201112L
#pragma GCC diagnostic ignored "-Wpedantic"
#endif
