/* A periodic timer that does not drift.
 *
 * A delay returned from a callback counts from the return, so lateness and the callback's own
 * time add up. Counting from the deadline that fired keeps every tick on start + k * period.
 *
 * The rule for missed ticks: a late tick runs once, and those that came due before it returned
 * are skipped. To run them all instead, one in each pass, always move on by a single period. */
#include <ae_ext.h>
#include <err.h>
#include <stdio.h>
#include <time.h>

enum { NS_PER_MS = 1000000, PERIOD_NS = 20 * NS_PER_MS, TICKS = 6, SLOW_TICK = 3 };

typedef struct metronome {
    long long startNs;
    int ticks;
} metronome;

/* Call it last in the timer's own callback. Returns the number of ticks skipped. */
static long long armNextTick(aeEventLoop *loop, long long id, long long periodNs) {
    long long firedNs = 0;
    aeGetTimeEventDeadline(loop, id, &firedNs);
    long long skipped = (aeUpdateNow(loop) - firedNs) / periodNs;
    aeResetTimeEventAt(loop, id, firedNs + (skipped + 1) * periodNs);
    return skipped;
}

static int tick(aeEventLoop *loop, long long id, void *data) {
    metronome *beat = data;
    long long dueNs = 0;
    aeGetTimeEventDeadline(loop, id, &dueNs);

    const struct timespec overrun = {.tv_nsec = PERIOD_NS * 5 / 2};
    if (++beat->ticks == SLOW_TICK) nanosleep(&overrun, NULL);
    if (beat->ticks == TICKS) aeStop(loop);

    long long skipped = armNextTick(loop, id, PERIOD_NS);
    printf("due at %.6f ms, then skipped %lld\n", (double)(dueNs - beat->startNs) / NS_PER_MS,
           skipped);
    return 0; /* The reset wins over any value but AE_NOMORE. */
}

int main(void) {
    aeEventLoop *loop = aeCreateEventLoop(64);
    if (!loop) err(1, "aeCreateEventLoop");

    metronome beat = {.startNs = aeNow(loop)};
    if (aeCreateTimeEventAt(loop, beat.startNs + PERIOD_NS, tick, &beat, NULL) == AE_ERR)
        err(1, "aeCreateTimeEventAt");
    aeMain(loop);
    aeDeleteEventLoop(loop);
    return 0;
}
