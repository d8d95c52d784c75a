/* One run of a script. play.c sets it up and judges it; steps.c makes the calls. */
#ifndef AETIMERS_TESTS_PLAYER_H
#define AETIMERS_TESTS_PLAYER_H

#include "ledger.h"
#include "model.h"
#include "play.h"

/* Transcripts name a timer by its place in the order of creation, since ids are opaque. */
typedef struct PlayedTimer {
    long long id, number;
    unsigned flags;
    bool ended, running, finalized;
} PlayedTimer;

typedef struct Player {
    const LoopApi *api;
    aeEventLoop *loop;
    const Step *next, *end;
    int depth;     /* Of passes and callbacks on the stack. */
    int passFlags; /* Of the pass that started last. */

    PlayedTimer *timers;
    long long timerCount;
    PlayedTimer *variables[VARIABLE_COUNT];
    int fd, watchedMask;
    bool dontWait, closing;

    Ledger ledger;
    bool starved;
    /* Of all that the contract leaves open, but wants the same under every strategy. */
    uint64_t digest;

    Transcript *written;        /* On the model. */
    const Transcript *expected; /* On the library. */
    Progress *progress;
} Player;

/* Runs the whole script, and deletes the loop. */
void runScript(Player *player);

void observe(Player *player, Line line);
void checkInvariants(Player *player);
_Noreturn void failPlay(Player *player, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
