/* An arming is judged when it ends: no pass may have left it waiting past its limit, and no answer
 * of `next` in its life may lie beyond that. So the check needs no timer queue of its own. */
#include "queue_check.h"

#include <glib.h>

typedef struct Timer {
    enum { IDLE, ARMED, FIRED } state;
    long long deadline;
    long long limit; /* The latest time at which it may fire. */
    size_t armedAt;  /* As `Checker.events` counts. */
} Timer;

typedef struct Answer {
    long long wakeAt;
    size_t givenAt;
} Answer;

typedef struct Checker {
    const aeQueueAdapter *adapter;
    const QueueLog *log;
    Timer *timers;
    const char *problem;
    long long now;
    size_t events; /* Counts armings, answers and passes, to tell their order. */

    long long lastPassNs; /* Of the last pass that has taken what was due. */
    size_t lastPassAt;
    Timer lastFired; /* In the pass under way. */
    /* The answers that no later one has reached, so their times descend. */
    Answer *answers;
    size_t answerCount;
} Checker;

static void fail(Checker *self, uint32_t timer, const char *format, long long ns) {
    if (self->problem) return;
    g_autofree char *cause = g_strdup_printf(format, ns);
    double dueSeconds = (double)(self->timers[timer].deadline - self->log->startNs) / NS_PER_SECOND;
    self->problem =
        g_strdup_printf("failed: timer %u, due at %.9f s, %s", timer, dueSeconds, cause);
}

/* The latest time that `next` has given since that event. */
static long long latestWakeSince(const Checker *self, size_t event) {
    size_t low = 0, high = self->answerCount;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->answers[middle].givenAt < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low < self->answerCount ? self->answers[low].wakeAt : LLONG_MIN;
}

static void judgeArming(Checker *self, uint32_t number, bool fires) {
    const Timer *timer = &self->timers[number];
    if (timer->state != ARMED) return;
    if (self->lastPassAt > timer->armedAt && self->lastPassNs >= timer->limit)
        fail(self, number,
             fires ? "fired later than its tick allows: a pass %lld ns after it left it waiting"
                   : "was lost, or is later than its tick allows: %lld ns after, it had not fired",
             self->lastPassNs - timer->deadline);
    long long wakeAt = latestWakeSince(self, timer->armedAt);
    if (wakeAt > timer->limit)
        fail(self, number,
             wakeAt == LLONG_MAX ? "was armed when `next` said never to wake"
                                 : "would be overslept: `next` said to wake %lld ns after it",
             wakeAt - timer->deadline);
}

static void operate(Checker *self, const Step *step) {
    Timer *timer = &self->timers[step->timer];
    judgeArming(self, step->timer, false);
    if (step->kind == STEP_CANCEL) {
        if (timer->state == ARMED) timer->state = IDLE;
        return;
    }
    long long deadline = self->now + step->ns, tickNs = self->adapter->tickNs;
    long long limit = MIN(MAX(deadline, self->now), LLONG_MAX - tickNs) + tickNs;
    *timer = (Timer){ARMED, deadline, limit, ++self->events};
}

static void fire(Checker *self, const char *node) {
    size_t offset = (size_t)(node - self->log->firstNode), number = offset / self->log->stride;
    if (offset % self->log->stride || number >= self->log->script->timerCount) {
        self->problem = "failed: `fire` was given a pointer that is no timer's node";
        return;
    }
    Timer *timer = &self->timers[number], last = self->lastFired;
    if (timer->state == IDLE && !self->problem)
        self->problem =
            g_strdup_printf("failed: timer %zu fired, but was cancelled or never armed", number);
    if (timer->state == FIRED) fail(self, number, "fired twice", 0);
    if (timer->deadline > self->now)
        fail(self, number, "fired %lld ns early", timer->deadline - self->now);
    judgeArming(self, number, true);
    if (self->adapter->isOrdered &&
        (timer->deadline == last.deadline ? timer->armedAt < last.armedAt
                                          : timer->deadline < last.deadline))
        fail(self, number, "fired out of order", 0);
    timer->state = FIRED;
    self->lastFired = *timer;
}

static void noteAnswer(Checker *self, long long wakeAt) {
    if (wakeAt <= self->now) return; /* Not to sleep at all is never too late. */
    while (self->answerCount && self->answers[self->answerCount - 1].wakeAt <= wakeAt)
        self->answerCount--;
    self->answers[self->answerCount++] = (Answer){wakeAt, ++self->events};
}

static void endPass(Checker *self) {
    self->lastPassNs = self->now;
    self->lastPassAt = ++self->events;
    self->lastFired = (Timer){0};
}

const char *queueCheck(const aeQueueAdapter *adapter, const QueueLog *log, const Step *end) {
    Timer *timers = g_new0(Timer, log->script->timerCount);
    Answer *answers = g_new(Answer, log->nextAnswer - log->answers);
    Checker self = {adapter, log, timers, .now = log->startNs, .answers = answers};
    for (const Step *step = log->setUp; stepIsOperation(step); step++)
        operate(&self, step);

    const QueueFiring *firing = log->firings, *lastFiring = firing + log->firingCount;
    const long long *answer = log->answers;
    int openPass = STEP_STOP; /* Its kind, until it has taken what is due. */
    for (const Step *step = log->first; !self.problem; step++) {
        for (; firing < lastFiring && firing->before == step; firing++)
            fire(&self, firing->node);
        bool isHandlers = openPass == STEP_PASS && step < end && stepIsOperation(step);
        if (!isHandlers && (openPass == STEP_PASS || openPass == STEP_PHASE)) endPass(&self);
        if (step == end) break;

        if (!isHandlers) openPass = step->kind;
        if (stepIsOperation(step) || step->kind == STEP_REARM) operate(&self, step);
        if (step->kind == STEP_PASS || step->kind == STEP_SEARCH) noteAnswer(&self, *answer++);
        if (stepIsPass(step)) self.now += step->ns;
    }
    for (uint32_t timer = 0; timer < log->script->timerCount; timer++)
        judgeArming(&self, timer, false);
    g_free(timers);
    g_free(answers);
    return self.problem;
}
