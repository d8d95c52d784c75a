/* A script is a flat list of steps. A scripted callback, finalizer, hook or handler takes the next
 * steps as its body, so every list is a valid program: one can be shrunk by dropping any step. */
#ifndef AETIMERS_TESTS_SCRIPT_H
#define AETIMERS_TESTS_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum Action {
    DO_CREATE,
    DO_RESET,
    DO_DELETE,
    DO_GET_DEADLINE,
    DO_FORGE_ID,    /* Use an id that differs from a real one in bit `bits`. */
    DO_CREATE_MANY, /* `count` timers, over 2^`bits` ns from the step's time. */
    DO_RESET_MANY,  /* `count` timers, from the newest back, skipping `variable` % 4 each time. */
    DO_DELETE_MANY,
    DO_ADVANCE,
    DO_PASS, /* `count` passes with `flags`. */
    DO_RETURN,
    DO_WATCH, /* Register the descriptor for the mask in `flags`, and for nothing else. */
    DO_SET_DONT_WAIT,
    DO_GET_SLEEP_DEADLINE,
    ACTION_COUNT
} Action;

/* How a step's `amount` gives a deadline. */
typedef enum Timing {
    FROM_NOW,
    ABSOLUTE,
    FROM_BOUNDARY, /* From the next multiple of 2^`bits`, where wheels carry. */
    MILLISECONDS,  /* Through the calls that take a delay. */
    TIMING_COUNT
} Timing;

/* The `flags` of steps that arm timers. */
enum {
    WITH_FINALIZER = 1,
    SCRIPTED = 2,    /* Otherwise the callback and the finalizer take no steps. */
    FIRES_TWICE = 4, /* For a callback that is not scripted. */
    ASCENDING = 8,   /* The deadlines of many timers. With neither, they are scattered. */
    DESCENDING = 16
};

enum { VARIABLE_COUNT = 256 };

typedef struct Step {
    Action action;
    Timing timing;
    long long amount;
    int count;
    uint8_t bits; /* 0 to 62. */
    uint8_t flags;
    uint8_t variable; /* Where a new timer is kept, or which to use. It outlives the timer. */
    bool onSelf;      /* In a callback or finalizer, use its own timer instead. */
    bool outermost;   /* Every callback on the stack returns before this step. */
} Step;

typedef struct Script {
    Step *steps; /* To be freed. */
    size_t length;
} Script;

/* One step arms at most `burst` timers. */
Script generateScript(uint64_t seed, int burst);

#endif
