#include "purgatory.h"

#include "footprint.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#define NORMAL_UPPER_QUARTILE 0.6744897501960817

static const struct {
    double medianNs, upperQuartileNs;
} mixes[] = {[MIX_FAST] = {20e6, 60e6}, [MIX_SLOW] = {200e6, 400e6}};

static double sigmaOf(Mix mix) {
    return log(mixes[mix].upperQuartileNs / mixes[mix].medianNs) / NORMAL_UPPER_QUARTILE;
}

static double normalBelow(double z) {
    return erfc(-z / M_SQRT2) / 2;
}

/* The mean of a log-normal time that is cut off at the time-out. */
double purgatoryMeanStayNs(Mix mix) {
    double sigma = sigmaOf(mix);
    double z = log(PURGATORY_TIMEOUT_NS / mixes[mix].medianNs) / sigma;
    return mixes[mix].medianNs * exp(sigma * sigma / 2) * normalBelow(z - sigma) +
           PURGATORY_TIMEOUT_NS * normalBelow(-z);
}

/* The Box-Muller transform. */
static double drawNormal(Random *random) {
    double radius = sqrt(-2 * log(randomUnit(random)));
    return radius * cos(2 * M_PI * randomUnit(random));
}

static void append(Script *script, uint32_t step) {
    if (script->length == script->room) {
        script->room = 2 * script->room + 1024;
        script->steps = reallocarray(script->steps, script->room, sizeof step);
        if (!script->steps) err(EXIT_FAILURE, "laying out the requests");
    }
    script->steps[script->length++] = step;
}

/* A timer is in one list at a time: that of the turn in which it ends, or the spare one. */
typedef struct Timer {
    struct Timer *next;
    bool cancelled;
} Timer;

static void push(Timer **list, Timer *timer) {
    timer->next = *list;
    *list = timer;
}

Script purgatoryScript(Mix mix, uint32_t n, const Plan *plan, Random *random) {
    Script script = {0};
    double stepNs = (double)plan->stepNs, sigma = sigmaOf(mix);
    double gapInTurns = purgatoryMeanStayNs(mix) / n / stepNs;
    /* A peer may fire a millisecond late, so a timer that times out is not reused at once. */
    size_t turnsToTimeOut = (size_t)ceil((PURGATORY_TIMEOUT_NS + 2 * NS_PER_MS) / stepNs);
    size_t turns = (size_t)(plan->warmUpTurns + plan->timedTurns);
    Timer **ending = allocateArray(turns + turnsToTimeOut, sizeof(Timer *));
    /* Far above the Poisson tail. Should it be reached, the request is turned away. */
    uint32_t mostTimers = 4 * n + 100;
    Timer *timers = allocateArray(mostTimers, sizeof *timers), *spare = NULL;

    double arrival = 0;
    for (size_t turn = 0; turn < turns; turn++) {
        while (arrival < (double)turn + 1) {
            arrival -= gapInTurns * log(randomUnit(random));
            if (!spare && script.timers < mostTimers) push(&spare, &timers[script.timers++]);
            Timer *timer = spare;
            if (!timer) continue;
            spare = timer->next;
            double takesNs = mixes[mix].medianNs * exp(sigma * drawNormal(random));
            timer->cancelled = takesNs < PURGATORY_TIMEOUT_NS;
            push(&ending[turn + (timer->cancelled ? (size_t)(takesNs / stepNs) : turnsToTimeOut)],
                 timer);
            append(&script, (uint32_t)(timer - timers));
            script.timedRequests += turn >= (size_t)plan->warmUpTurns;
        }
        append(&script, END_OF_LIST);
        while (ending[turn]) {
            Timer *timer = ending[turn];
            ending[turn] = timer->next;
            if (timer->cancelled) append(&script, (uint32_t)(timer - timers));
            push(&spare, timer);
        }
        append(&script, END_OF_LIST);
    }
    free(timers);
    free(ending);
    return script;
}
