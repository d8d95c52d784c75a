/* The contract as plainly as it can be written: an array of all timers ever made, searched from
 * end to end. It shares no code with the library. */
#include "model.h"

#include "helpers.h"

#include <errno.h>
#include <stdbool.h>

typedef struct Timer {
    long long deadline;
    long long armedAs; /* Counts every arming in the loop. */
    aeTimeProc *proc;
    aeEventFinalizerProc *finalizer;
    void *data;
    bool ended, running, collected;
} Timer;

/* One arming of a timer. In the due queue it is void once the timer has been armed again. */
typedef struct Ticket {
    long long id, deadline, armedAs;
} Ticket;

typedef struct Queue {
    Ticket *tickets;
    size_t head, tail;
} Queue;

typedef struct Model {
    Timer *timers; /* Indexed by id. */
    long long timerCount, armings, now, filePasses;
    long long counters[AE_COUNTER_PASSES + 1];
    Queue due, finalizers;
    bool dontWait, closing;
    aeBeforeSleepProc *beforeSleep, *afterSleep;
    struct {
        int fd, mask;
        aeFileProc *proc;
        void *data;
    } file;
} Model;

static Model *modelOf(aeEventLoop *loop) {
    return (void *)loop;
}

static int refuse(int error) {
    errno = error;
    return AE_ERR;
}

static void enqueue(Model *model, Queue *queue, long long id) {
    const Timer *timer = &model->timers[id];
    queue->tickets = withRoomForOne(queue->tickets, queue->tail, sizeof(Ticket));
    queue->tickets[queue->tail++] = (Ticket){id, timer->deadline, timer->armedAs};
}

/* ---- Timers ---- */

static bool isLive(const Model *model, long long id) {
    return id >= 0 && id < model->timerCount && !model->timers[id].ended;
}

static bool isWaiting(const Model *model, long long id) {
    return isLive(model, id) && !model->timers[id].running;
}

static long long after(const Model *model, long long milliseconds) {
    if (milliseconds < 0) return model->now;
    if (milliseconds > LLONG_MAX / NS_PER_MS) return LLONG_MAX;
    return addSaturating(model->now, milliseconds * NS_PER_MS);
}

static int resetAt(aeEventLoop *loop, long long id, long long deadline) {
    Model *model = modelOf(loop);
    if (!isLive(model, id)) return refuse(ENOENT);
    model->timers[id].deadline = deadline < 0 ? 0 : deadline;
    model->timers[id].armedAs = ++model->armings;
    model->timers[id].collected = false;
    return AE_OK;
}

static int resetAfter(aeEventLoop *loop, long long id, long long milliseconds) {
    return resetAt(loop, id, after(modelOf(loop), milliseconds));
}

static long long createAt(aeEventLoop *loop, long long deadline, aeTimeProc *proc, void *data,
                          aeEventFinalizerProc *finalizer) {
    Model *model = modelOf(loop);
    if (model->closing) return refuse(ECANCELED);
    long long id = model->timerCount++;
    model->timers = withRoomForOne(model->timers, (size_t)id, sizeof(Timer));
    model->timers[id] = (Timer){.proc = proc, .data = data, .finalizer = finalizer};
    model->counters[AE_COUNTER_LIVE_TIMERS]++;
    resetAt(loop, id, deadline);
    return id;
}

static long long createAfter(aeEventLoop *loop, long long milliseconds, aeTimeProc *proc,
                             void *data, aeEventFinalizerProc *finalizer) {
    return createAt(loop, after(modelOf(loop), milliseconds), proc, data, finalizer);
}

static void queueFinalizer(Model *model, long long id) {
    if (model->timers[id].finalizer) enqueue(model, &model->finalizers, id);
}

static void end(Model *model, long long id) {
    model->timers[id].ended = true;
    model->counters[AE_COUNTER_LIVE_TIMERS]--;
    if (!model->timers[id].running) queueFinalizer(model, id);
}

static int deleteTimer(aeEventLoop *loop, long long id) {
    Model *model = modelOf(loop);
    if (!isLive(model, id)) return refuse(ENOENT);
    model->counters[AE_COUNTER_CANCELLED]++;
    end(model, id);
    return AE_OK;
}

static int getDeadline(aeEventLoop *loop, long long id, long long *deadline) {
    Model *model = modelOf(loop);
    if (!isLive(model, id)) return refuse(ENOENT);
    *deadline = model->timers[id].deadline;
    return AE_OK;
}

static long long getSleepDeadline(aeEventLoop *loop) {
    const Model *model = modelOf(loop);
    if (model->finalizers.head < model->finalizers.tail) return model->now;
    long long nearest = LLONG_MAX;
    for (long long id = 0; id < model->timerCount; id++)
        if (isWaiting(model, id) && model->timers[id].deadline < nearest)
            nearest = model->timers[id].deadline;
    return nearest < model->now ? model->now : nearest;
}

/* ---- The pass ---- */

static int compareTickets(const void *left, const void *right) {
    const Ticket *a = left, *b = right;
    if (a->deadline != b->deadline) return a->deadline < b->deadline ? -1 : 1;
    return (a->armedAs > b->armedAs) - (a->armedAs < b->armedAs);
}

/* Appends to whatever an outer phase has left in the queue. */
static void collect(Model *model) {
    Queue *due = &model->due;
    size_t first = due->tail;
    for (long long id = 0; id < model->timerCount; id++) {
        Timer *timer = &model->timers[id];
        if (!isWaiting(model, id) || timer->collected || timer->deadline > model->now) continue;
        timer->collected = true;
        enqueue(model, due, id);
    }
    if (due->tail > first)
        qsort(due->tickets + first, due->tail - first, sizeof(Ticket), compareTickets);
}

static void fire(aeEventLoop *loop, Ticket ticket) {
    Model *model = modelOf(loop);
    long long id = ticket.id;
    model->counters[AE_COUNTER_FIRED]++;
    model->timers[id].running = true;
    int result = model->timers[id].proc(loop, id, model->timers[id].data);
    model->timers[id].running = false;

    if (model->timers[id].ended)
        queueFinalizer(model, id);
    else if (result == AE_NOMORE)
        end(model, id);
    else if (model->timers[id].armedAs == ticket.armedAs)
        resetAfter(loop, id, result);
}

static void runFinalizers(aeEventLoop *loop) {
    Model *model = modelOf(loop);
    for (size_t stop = model->finalizers.tail; model->finalizers.head < stop;) {
        Timer timer = model->timers[model->finalizers.tickets[model->finalizers.head++].id];
        timer.finalizer(loop, timer.data);
    }
}

static int runTimerPhase(aeEventLoop *loop) {
    Model *model = modelOf(loop);
    int fired = 0;
    collect(model);
    while (model->due.head < model->due.tail) {
        Ticket ticket = model->due.tickets[model->due.head++];
        if (!isLive(model, ticket.id) || model->timers[ticket.id].armedAs != ticket.armedAs)
            continue;
        fire(loop, ticket);
        fired++;
    }
    runFinalizers(loop);
    return fired;
}

static int pollAndHandleFile(aeEventLoop *loop, int flags) {
    Model *model = modelOf(loop);
    if (flags & AE_CALL_BEFORE_SLEEP) model->beforeSleep(loop);

    bool ready = model->file.mask & AE_WRITABLE;
    if (!ready && (flags & AE_TIME_EVENTS) && !(flags & AE_DONT_WAIT) && !model->dontWait)
        model->now = getSleepDeadline(loop);
    bool handles = ready && (flags & AE_FILE_EVENTS);
    long long filePass = handles ? ++model->filePasses : 0;

    if (flags & AE_CALL_AFTER_SLEEP) model->afterSleep(loop);
    if (!handles || filePass != model->filePasses) return 0;
    if (model->file.mask & AE_WRITABLE)
        model->file.proc(loop, model->file.fd, model->file.data, AE_WRITABLE);
    return 1;
}

static int processEvents(aeEventLoop *loop, int flags) {
    Model *model = modelOf(loop);
    if (!(flags & AE_ALL_EVENTS)) return 0;
    model->counters[AE_COUNTER_PASSES]++;
    int handled = 0;
    if (model->file.mask || ((flags & AE_TIME_EVENTS) && !(flags & AE_DONT_WAIT)))
        handled += pollAndHandleFile(loop, flags);
    if (flags & AE_TIME_EVENTS) handled += runTimerPhase(loop);
    return handled;
}

/* ---- The loop ---- */

static aeEventLoop *createLoop(int setsize, const aeLoopOptions *options) {
    AE_NOTUSED(setsize);
    AE_NOTUSED(options);
    return orExit(calloc(1, sizeof(Model)));
}

static void deleteLoop(aeEventLoop *loop) {
    Model *model = modelOf(loop);
    model->closing = true;
    for (long long id = 0; id < model->timerCount; id++)
        if (isLive(model, id)) end(model, id);
    runFinalizers(loop);
    free(model->timers);
    free(model->due.tickets);
    free(model->finalizers.tickets);
    free(model);
}

static int advanceClock(aeEventLoop *loop, long long nanoseconds) {
    if (nanoseconds < 0) return refuse(EINVAL);
    modelOf(loop)->now = addSaturating(modelOf(loop)->now, nanoseconds);
    return AE_OK;
}

static int watch(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data) {
    Model *model = modelOf(loop);
    model->file.fd = fd;
    model->file.mask |= mask;
    model->file.proc = proc;
    model->file.data = data;
    return AE_OK;
}

static void unwatch(aeEventLoop *loop, int fd, int mask) {
    AE_NOTUSED(fd);
    modelOf(loop)->file.mask &= ~mask;
}

static void setBeforeSleep(aeEventLoop *loop, aeBeforeSleepProc *proc) {
    modelOf(loop)->beforeSleep = proc;
}

static void setAfterSleep(aeEventLoop *loop, aeBeforeSleepProc *proc) {
    modelOf(loop)->afterSleep = proc;
}

static void setDontWait(aeEventLoop *loop, int noWait) {
    modelOf(loop)->dontWait = noWait;
}

static long long getCounter(aeEventLoop *loop, int counter) {
    return modelOf(loop)->counters[counter];
}

static long long now(aeEventLoop *loop) {
    return modelOf(loop)->now;
}

const LoopApi modelApi = {
    .createLoop = createLoop,
    .deleteLoop = deleteLoop,
    .setBeforeSleep = setBeforeSleep,
    .setAfterSleep = setAfterSleep,
    .setDontWait = setDontWait,
    .processEvents = processEvents,
    .watch = watch,
    .unwatch = unwatch,
    .createAfter = createAfter,
    .createAt = createAt,
    .resetAfter = resetAfter,
    .resetAt = resetAt,
    .deleteTimer = deleteTimer,
    .getDeadline = getDeadline,
    .getSleepDeadline = getSleepDeadline,
    .getCounter = getCounter,
    .now = now,
    .advanceClock = advanceClock,
};
