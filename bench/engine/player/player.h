/* Plays a script on a loop, and checks that the right timers fire.
 *
 * An exact loop must fire just what the script says, in that order. Any other loop orders equal
 * deadlines its own way, and rounds. It must fire every timer that the script fires, by the end of
 * the same pass, and may fire only timers that are armed and at most ROUNDING_NS from their
 * deadlines. Whatever fires when, each loop is given every operation of the script, in order. */
#ifndef AETIMERS_BENCH_PLAYER_H
#define AETIMERS_BENCH_PLAYER_H

#include "loop.h"
#include "script/script.h"

/* What this player and that of a bare queue can both do, once they are open. */
typedef struct Player {
    /* Plays up to a place where the script can be cut, or to its end. */
    void (*playTo)(size_t position);
    size_t (*position)(void);
    /* At the end of a script that repeats, goes back to its start. */
    void (*rewind)(void);
    /* These are of the steps since it was opened or rewound. `check` gives NULL, or the problem. */
    const char *(*check)(void);
    long long (*firings)(void);
} Player;

extern const Player loopPlayer;
extern long long playerPasses; /* Of both players, since the program started. */

/* Opens a loop with the timers that are live before step `position`. Of `setup` it takes the
 * strategy and `inConnections`. Returns NULL, or the problem. */
const char *playerOpen(const Adapter *adapter, LoopSetup setup, Script *script, size_t position);
/* Of the steps that were played, the share that rounding added as firings. */
double playerExtraShare(void);

#endif
