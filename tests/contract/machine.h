/* A simulated machine under the loop, put there by machine_calls.h.
 *
 * Descriptors are real, and go through the real poller. But CLOCK_MONOTONIC stands still, and a
 * sleep moves it on instead of waiting. So the code for real clocks can be held to exact answers
 * on a loaded machine, and a sleep that would never end fails at once. */
#ifndef AETIMERS_TESTS_MACHINE_H
#define AETIMERS_TESTS_MACHINE_H

#include <stdbool.h>

typedef struct Machine {
    bool simulated;        /* If not, every call passes straight through. */
    long long now;         /* CLOCK_MONOTONIC. */
    long long wallStep;    /* How far the wall clock has been set, in seconds. */
    long long oversleep;   /* Added to each sleep that runs to its end. Negative wakes early. */
    long long clockStep;   /* Each reading of the clock comes this much after the last. */
    int clockError;        /* While it is set, reading the clock fails with it. */
    int pollError;         /* The next poll fails with this. */
    int registrationError; /* The next registration fails with this. */

    int clockReads;
    int polls;
    int interruptedPolls;  /* By a real signal. */
    int sleeps;            /* Polls with a time-out other than 0. */
    long long lastTimeout; /* Negative for "for ever". */
} Machine;

extern Machine machine;

void resetMachine(bool simulated);
long long monotonicNow(void);
/* What all loops hold of libc's memory. Unlike a leak checker, this sees mapped blocks too. */
long long allocatedBlocks(void);

/* Once this much more time has been slept, a signal ends the sleep. */
void signalAfter(long long nanoseconds);
/* Once this much more time has been slept, a byte is written to `fd`. */
void writeAfter(long long nanoseconds, int fd);

#endif
