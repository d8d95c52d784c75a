/* Opens the alarm, and decides when to set it. alarm.h gives the rule. */
#include "alarm.h"

void aeAlarmOpen(aeAlarm *alarm, aePoller *poller) {
    alarm->isOpen = aePollerOpenAlarm(poller, &alarm->isSet);
    alarm->planNs = 0;
}

void aeAlarmClose(aeAlarm *alarm, aePoller *poller) {
    if (alarm->isOpen) aePollerCloseAlarm(poller);
    alarm->isOpen = false;
    alarm->planNs = 0;
}

bool aeAlarmTakeOver(aeAlarm *alarm, aePoller *poller, long long nowNs, long long wakeNs,
                     long long timeoutNs, long long granularityNs) {
    bool planServes = aeAlarmPlanServes(alarm, nowNs, wakeNs, granularityNs);
    if (planServes && aeAlarmIsSet(alarm)) return true;
    bool hasPaid = alarm->savings >= AE_ALARM_PRICE;
    if (planServes && !hasPaid) return false;

    /* The alarm rings when the time-out would have ended, so it merges wake-ups as well. */
    alarm->planNs = aeAddNs(nowNs, timeoutNs);
    if (!planServes) alarm->savings = 0;
    if (!hasPaid) {
        /* An earlier setting may still ring, but it is not for this plan. */
        atomic_store_explicit(&alarm->isSet, false, memory_order_relaxed);
        return false;
    }
    if (aePollerSetAlarm(poller, timeoutNs) == 0) return true;
    aeAlarmClose(alarm, poller);
    return false;
}
