/* Plays a script on a bare queue: with no loop, clock or poll.
 *
 * A pass asks the queue when to wake, makes the operations of its handler, and takes what is due.
 * The operations of the timers' callbacks come after that. Every queue gets them all, whenever its
 * own timers fire, but for the cancel of a timer that has already fired. */
#ifndef AETIMERS_BENCH_QUEUE_PLAYER_H
#define AETIMERS_BENCH_QUEUE_PLAYER_H

#include "player.h"
#include "queue_adapter.h"

extern const Player queuePlayer;

/* Makes a queue with the timers that are live before step `position`, and destroys the last one.
 * A process plays one script, with nodes of one size. */
void queueOpen(const aeQueueAdapter *given, bool inConnections, Script *script, size_t position);

/* For an adapter that watches another: the time of the pass that is being played, the function that
 * `expire` is given, and a count of the armed timers, which is slow. */
extern long long queueNowNs;
void queueFire(void *node);
uint32_t queueArmedCount(void);

#endif
