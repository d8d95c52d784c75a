#include "helpers.h"
#include "player.h"

#include <errno.h>

#define SAY(player, text, ...) observe(player, (Line){.format = (text), .values = {__VA_ARGS__}})
#define DETAIL(player, text, ...)                                                                  \
    observe(player, (Line){.format = (text), .values = {__VA_ARGS__}, .isDetail = true})

enum { MAX_DEPTH = 8 }; /* A pass and a callback count one each. */

/* For the callbacks: one script runs at a time. */
static Player *current;

static int runBody(Player *player, PlayedTimer *self);

static int errorOf(long long result) {
    return result == AE_ERR ? errno : 0;
}

/* ---- Callbacks ---- */

static int onTimer(aeEventLoop *loop, long long id, void *data) {
    PlayedTimer *timer = data;
    Player *player = current;
    SAY(player, "timer %lld fires at %lld", timer->number, player->api->now(loop));
    if (id != timer->id) failPlay(player, "a callback got another timer's id");

    int result = AE_NOMORE;
    timer->running = true;
    if (timer->flags & SCRIPTED) {
        result = runBody(player, timer);
    } else if (timer->flags & FIRES_TWICE) {
        timer->flags &= ~(unsigned)FIRES_TWICE;
        result = (int)(timer->number % 3);
    }
    if (result != AE_NOMORE) SAY(player, "  return %lld", result);
    timer->running = false;
    timer->ended |= result == AE_NOMORE;
    return result;
}

/* Two of each kind, so that a timer cannot get by with the functions of its record's last user. */
static int onOddTimer(aeEventLoop *loop, long long id, void *data) {
    if (((PlayedTimer *)data)->number % 2 == 0) failPlay(current, "the wrong callback runs");
    return onTimer(loop, id, data);
}

static void useClosingLoop(Player *player, const PlayedTimer *timer) {
    const LoopApi *api = player->api;
    if (errorOf(api->createAt(player->loop, 0, onTimer, NULL, NULL)) != ECANCELED ||
        errorOf(api->deleteTimer(player->loop, timer->id)) != ENOENT ||
        api->getCounter(player->loop, AE_COUNTER_LIVE_TIMERS) != 0)
        failPlay(player, "a loop that is being deleted still has or takes timers");
}

static void onFinalize(aeEventLoop *loop, void *data) {
    AE_NOTUSED(loop);
    PlayedTimer *timer = data;
    Player *player = current;
    if (timer->finalized) failPlay(player, "timer %lld is finalized twice", timer->number);
    timer->finalized = true;
    if (player->closing && !timer->ended) {
        DETAIL(player, "the finalizer of a timer that was still live runs", 0);
        player->digest = scramble(player->digest + (uint64_t)timer->number);
    } else {
        SAY(player, "the finalizer of timer %lld runs", timer->number);
    }
    if (player->closing)
        useClosingLoop(player, timer);
    else if (timer->flags & SCRIPTED)
        runBody(player, timer);
}

static void onOddFinalize(aeEventLoop *loop, void *data) {
    if (((PlayedTimer *)data)->number % 2 == 0) failPlay(current, "the wrong finalizer runs");
    onFinalize(loop, data);
}

/* With no deadline, no finalizer and no ready descriptor, a pass would rightly never return. */
static void preventEndlessSleep(Player *player, int flags) {
    bool wakes = player->watchedMask & AE_WRITABLE;
    for (long long i = player->timerCount; i-- > 0 && !wakes && (flags & AE_TIME_EVENTS);) {
        const PlayedTimer *timer = &player->timers[i];
        bool finalizerWaits = (timer->flags & WITH_FINALIZER) && !timer->finalized;
        wakes = !timer->running && (!timer->ended || finalizerWaits);
    }
    player->api->setDontWait(player->loop, player->dontWait || !wakes);
}

static void onBeforeSleep(aeEventLoop *loop) {
    AE_NOTUSED(loop);
    Player *player = current;
    int flags = player->passFlags;
    SAY(player, "the before-sleep hook runs", 0);
    runBody(player, NULL);
    preventEndlessSleep(player, flags);
}

static void onAfterSleep(aeEventLoop *loop) {
    Player *player = current;
    SAY(player, "the after-sleep hook runs at %lld", player->api->now(loop));
    runBody(player, NULL);
}

static void onFile(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(loop);
    AE_NOTUSED(fd);
    SAY(data, "the file handler runs with mask %lld", mask);
    runBody(data, NULL);
}

/* ---- Arming and deleting ---- */

static long long timeOf(const Player *player, const Step *step) {
    long long now = player->api->now(player->loop);
    if (step->timing == FROM_NOW) return addSaturating(now, step->amount);
    if (step->timing != FROM_BOUNDARY) return step->amount;
    return addSaturating(addSaturating(now | lowBits(UINT64_MAX, step->bits), 1), step->amount);
}

/* The time of timer `index` of a step that arms many. */
static long long spreadTime(const Player *player, const Step *step, int index) {
    int bits = step->timing == MILLISECONDS ? step->bits / 2 : step->bits;
    long long stride = lowBits(UINT64_MAX, bits) / step->count;
    long long offset = lowBits(scramble((uint64_t)step->amount + (uint64_t)index), bits);
    if ((step->flags & (ASCENDING | DESCENDING)) == ASCENDING) offset = stride * index;
    if ((step->flags & (ASCENDING | DESCENDING)) == DESCENDING)
        offset = stride * (step->count - index);
    return addSaturating(timeOf(player, step), offset);
}

/* A creation that is refused memory is made again, and the run must go on as if it had not been. */
static void create(Player *player, const Step *step, long long time, int variable) {
    PlayedTimer *timer = &player->timers[player->timerCount];
    *timer = (PlayedTimer){.number = player->timerCount, .flags = step->flags};
    aeTimeProc *proc = timer->number % 2 ? onOddTimer : onTimer;
    aeEventFinalizerProc *finalizer = timer->number % 2 ? onOddFinalize : onFinalize;
    if (!(step->flags & WITH_FINALIZER)) finalizer = NULL;
    player->ledger.exhausted = false;
    for (;;) {
        long long refusals = player->ledger.refusals;
        timer->id = (step->timing == MILLISECONDS
                         ? player->api->createAfter
                         : player->api->createAt)(player->loop, time, proc, timer, finalizer);
        if (timer->id >= 0) break;
        if (errorOf(timer->id) != ENOMEM || player->ledger.refusals == refusals)
            failPlay(player, "creating a timer failed, though no memory was refused");
        checkInvariants(player);
    }
    player->ledger.exhausted = player->starved;
    player->digest = scramble(player->digest + (uint64_t)timer->id);
    player->variables[variable % VARIABLE_COUNT] = timer;
    player->timerCount++;
    player->progress->heartbeat++;
}

static void reset(Player *player, const Step *step, const PlayedTimer *timer, long long time) {
    int result = (step->timing == MILLISECONDS ? player->api->resetAfter : player->api->resetAt)(
        player->loop, timer->id, time);
    DETAIL(player, "resetting timer %lld gives errno %lld", timer->number, errorOf(result));
}

static void deleteTimer(Player *player, PlayedTimer *timer) {
    int result = player->api->deleteTimer(player->loop, timer->id);
    DETAIL(player, "deleting timer %lld gives errno %lld", timer->number, errorOf(result));
    timer->ended = true;
}

static void createOne(Player *player, const Step *step) {
    long long time = timeOf(player, step);
    SAY(player,
        step->timing == MILLISECONDS ? "create timer %lld, due in %lld ms"
                                     : "create timer %lld, due at %lld",
        player->timerCount, time);
    create(player, step, time, step->variable);
}

static void createMany(Player *player, const Step *step) {
    SAY(player,
        step->timing == MILLISECONDS ? "create timers %lld to %lld, due in %lld ms or later"
                                     : "create timers %lld to %lld, due at %lld or later",
        player->timerCount, player->timerCount + step->count - 1, timeOf(player, step));
    for (int i = 0; i < step->count; i++)
        create(player, step, spreadTime(player, step, i), step->variable + i);
}

static void changeMany(Player *player, const Step *step) {
    long long stride = 1 + step->variable % 4, newest = player->timerCount - 1;
    if (newest < 0) return;
    int count = newest / stride < step->count ? (int)(newest / stride) + 1 : step->count;
    const char *text = "delete timers %lld down to %lld, in steps of %lld";
    if (step->action == DO_RESET_MANY)
        text = step->timing == MILLISECONDS
                   ? "reset timers %lld down to %lld, in steps of %lld, to %lld ms or more"
                   : "reset timers %lld down to %lld, in steps of %lld, to %lld or later";
    SAY(player, text, newest, newest - (count - 1) * stride, stride, timeOf(player, step));
    for (int i = 0; i < count; i++) {
        PlayedTimer *timer = &player->timers[newest - i * stride];
        if (step->action == DO_RESET_MANY)
            reset(player, step, timer, spreadTime(player, step, i));
        else
            deleteTimer(player, timer);
    }
}

static void useForgedId(Player *player, const PlayedTimer *timer, int bit) {
    SAY(player, "use the id of timer %lld with bit %lld flipped", timer->number, bit);
    long long id = timer->id ^ (1LL << bit), deadline = 0;
    for (long long i = 0; i < player->timerCount; i++)
        if (player->timers[i].id == id) return;
    if (errorOf(player->api->getDeadline(player->loop, id, &deadline)) != ENOENT ||
        errorOf(player->api->resetAt(player->loop, id, 0)) != ENOENT ||
        errorOf(player->api->deleteTimer(player->loop, id)) != ENOENT)
        failPlay(player, "an id that was never given out is accepted");
}

static void useTimer(Player *player, const Step *step, PlayedTimer *timer) {
    if (step->action == DO_RESET) {
        SAY(player,
            step->timing == MILLISECONDS ? "reset timer %lld to %lld ms"
                                         : "reset timer %lld to %lld",
            timer->number, timeOf(player, step));
        reset(player, step, timer, timeOf(player, step));
    } else if (step->action == DO_DELETE) {
        SAY(player, "delete timer %lld", timer->number);
        deleteTimer(player, timer);
    } else if (step->action == DO_GET_DEADLINE) {
        long long deadline = -1;
        int error = errorOf(player->api->getDeadline(player->loop, timer->id, &deadline));
        SAY(player, "timer %lld has the deadline %lld (errno %lld)", timer->number, deadline,
            error);
    } else {
        useForgedId(player, timer, step->bits);
    }
}

/* ---- The loop ---- */

static void runPasses(Player *player, const Step *step) {
    for (int i = 0; i < step->count && player->depth < MAX_DEPTH; i++) {
        SAY(player,
            step->flags & AE_DONT_WAIT ? "run a pass that does not wait (flags %lld)"
                                       : "run a pass (flags %lld)",
            step->flags);
        preventEndlessSleep(player, step->flags);
        player->passFlags = step->flags;
        player->depth++;
        int handled = player->api->processEvents(player->loop, step->flags);
        player->depth--;
        DETAIL(player, "the pass returns %lld at %lld", handled, player->api->now(player->loop));
        if (i + 1 < step->count) checkInvariants(player);
    }
}

static void watch(Player *player, int mask) {
    SAY(player, "watch a writable descriptor with mask %lld", mask);
    player->api->unwatch(player->loop, player->fd, AE_READABLE | AE_WRITABLE);
    if (mask && player->api->watch(player->loop, player->fd, mask, onFile, player) != AE_OK)
        failPlay(player, "the descriptor was refused");
    player->watchedMask = mask;
}

static void runStep(Player *player, const Step *step, PlayedTimer *self) {
    PlayedTimer *timer = step->onSelf && self ? self : player->variables[step->variable];
    switch (step->action) {
    case DO_CREATE:
        createOne(player, step);
        break;
    case DO_CREATE_MANY:
        createMany(player, step);
        break;
    case DO_RESET_MANY:
    case DO_DELETE_MANY:
        changeMany(player, step);
        break;
    case DO_ADVANCE:
        SAY(player, "advance the clock by %lld", step->amount);
        DETAIL(player, "advancing gives errno %lld",
               errorOf(player->api->advanceClock(player->loop, step->amount)));
        break;
    case DO_PASS:
        runPasses(player, step);
        break;
    case DO_WATCH:
        watch(player, step->flags & (AE_READABLE | AE_WRITABLE));
        break;
    case DO_SET_DONT_WAIT:
        player->dontWait = step->flags != 0;
        SAY(player, "set dont-wait to %lld", player->dontWait);
        break;
    case DO_GET_SLEEP_DEADLINE:
        observe(player, (Line){.format = "it is safe to sleep until %lld",
                               .values = {player->api->getSleepDeadline(player->loop)},
                               .isCeiling = true});
        break;
    default:
        if (timer) useTimer(player, step, timer);
    }
}

static void runAndCheckStep(Player *player, PlayedTimer *self) {
    const LoopApi *api = player->api;
    aeEventLoop *loop = player->loop;
    runStep(player, player->next++, self);
    checkInvariants(player);
    DETAIL(player, "time %lld, %lld live, %lld fired, %lld cancelled, %lld passes", api->now(loop),
           api->getCounter(loop, AE_COUNTER_LIVE_TIMERS), api->getCounter(loop, AE_COUNTER_FIRED),
           api->getCounter(loop, AE_COUNTER_CANCELLED), api->getCounter(loop, AE_COUNTER_PASSES));
}

/* Returns what a timer's callback should. */
static int runBody(Player *player, PlayedTimer *self) {
    int result = AE_NOMORE;
    player->depth++;
    while (player->next < player->end && !player->next->outermost) {
        if (player->next->action == DO_RETURN) {
            long long amount = player->next++->amount;
            result = amount > INT_MAX ? INT_MAX : amount < INT_MIN ? INT_MIN : (int)amount;
            break;
        }
        runAndCheckStep(player, self);
    }
    player->depth--;
    return result;
}

void runScript(Player *player) {
    current = player;
    player->api->setBeforeSleep(player->loop, onBeforeSleep);
    player->api->setAfterSleep(player->loop, onAfterSleep);
    while (player->next < player->end) {
        if (player->next->action == DO_RETURN)
            player->next++;
        else
            runAndCheckStep(player, NULL);
    }
    SAY(player, "delete the loop", 0);
    player->closing = true;
    player->api->deleteLoop(player->loop);
    DETAIL(player, "the loop is deleted", 0);
    current = NULL;
}
