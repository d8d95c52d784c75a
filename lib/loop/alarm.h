/* The alarm: a timer that stands in the kernel, so that polls need no time-out. A loop has one only
 * if the program asks for "the kernel's timer".
 *
 * For a poll with a time-out, the kernel starts and cancels a timer. An alarm that is set once
 * spares every poll that work until it rings, for as long as the loop need not wake sooner. If the
 * loop's wake moves later, the alarm stays, and the sleep goes on after it has rung.
 *
 * A setting costs as much as many time-outs. So the loop always has a "plan", the time for which it
 * would set the alarm, and counts what that plan saves or would have saved. It sets the alarm only
 * if this plan or the last has saved the price. That decides what a sleep costs, never its end. */
#ifndef AETIMERS_ALARM_H
#define AETIMERS_ALARM_H

#include "clock.h"
#include "poller.h"

/* Costs, in a unit of about 130 ns. Only their ratios matter. */
enum {
    AE_ALARM_PRICE = 64, /* A setting, its interrupt, and now and then a wake-up in vain. */
    /* A time-out: if a descriptor is ready at once; if the loop sleeps; and if the time-out is also
     * shorter than the kernel's usual tick, so that the hardware's timer must be set for it. */
    AE_TIMEOUT_COST_IF_BUSY = 1,
    AE_TIMEOUT_COST_IF_ASLEEP = 4,
    AE_TIMEOUT_COST_IF_SHORT = 12
};

enum { AE_SHORTEST_SLEEP_NS = 20 * 1000, AE_KERNEL_TICK_NS = 4 * AE_NS_PER_MS };

typedef struct aeAlarm {
    bool isOpen;
    atomic_bool isSet; /* For the plan's time. The poller clears it at the ring, on any thread. */
    long long planNs;
    long long savings;
} aeAlarm;

/* Opens the alarm in a new poller. If that fails, the loop polls with time-outs. */
void aeAlarmOpen(aeAlarm *alarm, aePoller *poller);
void aeAlarmClose(aeAlarm *alarm, aePoller *poller);

/* Whether the plan's time is yet to come, and less than the granularity after `wakeNs`. */
static inline bool aeAlarmPlanServes(const aeAlarm *alarm, long long nowNs, long long wakeNs,
                                     long long granularityNs) {
    return alarm->planNs > nowNs && alarm->planNs - granularityNs < wakeNs;
}

static inline bool aeAlarmIsSet(const aeAlarm *alarm) {
    return atomic_load_explicit(&alarm->isSet, memory_order_relaxed);
}

/* For a poll that must end at `wakeNs`, and whose time-out from `nowNs` would be `timeoutNs`. Makes
 * a new plan if need be, and returns whether the alarm will end the poll. */
bool aeAlarmTakeOver(aeAlarm *alarm, aePoller *poller, long long nowNs, long long wakeNs,
                     long long timeoutNs, long long granularityNs);

/* Credits the plan with a poll that had to end at `wakeNs`. */
static inline void aeAlarmCountPoll(aeAlarm *alarm, long long startNs, long long endNs,
                                    long long wakeNs) {
    if (endNs - startNs < AE_SHORTEST_SLEEP_NS)
        alarm->savings += AE_TIMEOUT_COST_IF_BUSY;
    else if (wakeNs - startNs < AE_KERNEL_TICK_NS)
        alarm->savings += AE_TIMEOUT_COST_IF_SHORT;
    else
        alarm->savings += AE_TIMEOUT_COST_IF_ASLEEP;
}

#endif
