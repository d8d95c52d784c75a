/* One step of a script. A script is a stream of timer operations and passes that any event loop
 * can play, together with the firings that must result. */
#ifndef AETIMERS_BENCH_STEP_H
#define AETIMERS_BENCH_STEP_H

#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_SECOND 1000000000LL

typedef enum StepKind {
    /* Operations on a timer. */
    STEP_ARM,
    STEP_MOVE,
    STEP_CANCEL,

    /* A pass: the loop looks for its nearest deadline and polls, a file handler makes the
     * operations that come next in the script, and then the due timers run. */
    STEP_PASS,
    STEP_SEARCH, /* Only the first part of a pass. */
    STEP_PHASE,  /* Only its last part. */
    STEP_LEAVE,  /* The operations that come next are made after the pass, not in its handler. */

    /* A timer's callback starts. It makes the steps that follow, up to one of the next three. */
    STEP_FIRE,
    STEP_END,   /* The callback returns, and its timer ends. */
    STEP_REARM, /* It returns, and its timer is armed again. */
    STEP_KEEP,  /* It returns, having moved or cancelled its own timer. */

    STEP_STOP /* Follows the last step. */
} StepKind;

typedef struct Step {
    /* For an arming, the delay from the time of the last pass; it may be negative. For a pass, how
     * far the clock moves. */
    long long ns;
    uint32_t timer;
    uint8_t kind;
    uint8_t commonDelay;   /* Which of the script's common delays `ns` is, from 1; or 0 for none. */
    bool canStartHere : 1; /* The script may be cut before this step. */
    /* For a firing: this pass's handler armed a timer that was already due. A loop that collects
     * its due timers before it runs handlers cannot fire that one until the next pass. */
    bool mayBeLate : 1;
    bool firesNothing : 1; /* For a STEP_PASS outside any callback, with no timer overdue. */
} Step;

/* A delay, in whole milliseconds, that many armings share. Some loops have a faster path for it. */
typedef struct CommonDelay {
    long long ns;
    double timers; /* About how many live timers have it. */
} CommonDelay;

enum { MAX_COMMON_DELAYS = UINT8_MAX };

static inline Step arming(uint32_t timer, long long delayNs) {
    return (Step){.kind = STEP_ARM, .timer = timer, .ns = delayNs};
}

static inline Step cancelling(uint32_t timer) {
    return (Step){.kind = STEP_CANCEL, .timer = timer};
}

static inline bool stepIsOperation(const Step *step) {
    return step->kind <= STEP_CANCEL;
}

static inline bool stepIsPass(const Step *step) {
    return step->kind >= STEP_PASS && step->kind <= STEP_PHASE;
}

static inline bool stepEndsCallback(const Step *step) {
    return step->kind >= STEP_END && step->kind <= STEP_KEEP;
}

static inline bool stepSetsDeadline(const Step *step) {
    return step->kind == STEP_ARM || step->kind == STEP_MOVE || step->kind == STEP_REARM;
}

#endif
