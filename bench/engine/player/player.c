/* Plays a script's steps on a loop. The loop's callbacks play the steps that belong in them. */
#include "player.h"

#include "firings.h"
#include "system/clock.h"
#include "system/polling.h"

#include <glib.h>

long long playerPasses;

static struct {
    const Adapter *adapter;
    Script *script;
    const Step *next;
    /* A pass has started, and its handler has not. Some loops run timers before they poll. */
    bool handlerIsPending;
    bool isRunning; /* The loop is in Adapter.run. */
    FiringLog log;
} player;

static const Step *playSteps(void);

static size_t playerPosition(void) {
    return (size_t)(player.next - player.script->steps);
}

static inline void playOperations(void) {
    if (stepIsOperation(player.next)) player.next = player.adapter->operate(player.next);
}

/* The loop keeps running for as long as only operations and passes that fire nothing follow. Any
 * other pass is made by a call of its own, so that the player can catch up after it. */
static inline void runOnOrStop(void) {
    const Step *step = player.next;
    player.isRunning = step->kind == STEP_PASS && step->firesNothing;
    if (!player.isRunning) {
        player.adapter->stop();
        return;
    }
    polling.stepNs = step->ns;
    playerPasses++;
    player.handlerIsPending = true;
    player.next++;
}

static void onReadable(uint32_t descriptorIndex) {
    (void)descriptorIndex;
    if (!player.handlerIsPending) return;
    player.handlerIsPending = false;
    playOperations();
    if (player.isRunning) runOnOrStop();
}

/* Plays a callback's steps, and returns the one that ends it. Most callbacks have no other. */
static inline const Step *playCallback(void) {
    return stepEndsCallback(player.next) ? player.next++ : playSteps();
}

/* A timer that fires out of turn just ends. Its steps are played when their turn comes. */
static const Step *onTimer(uint32_t timer) {
    static const Step end = {.kind = STEP_END};
    const Step *expected = player.next;
    firingLogAdd(&player.log, (Firing){harnessNowNs, expected, timer});
    /* Before the poll has moved the clock, the callback's delays would count from too early. */
    bool isTooSoon = player.handlerIsPending || polling.stepNs;
    if (expected->kind != STEP_FIRE || expected->timer != timer || isTooSoon) return &end;
    player.next++;
    return playCallback();
}

/* Plays the callback of a timer that has fired out of turn, or is yet to. */
static inline void catchUp(const Step *firing) {
    const Step *ending = playCallback();
    if (ending->kind == STEP_KEEP || (ending->kind == STEP_END && !firing->mayBeLate)) return;
    Step operation = *ending;
    operation.kind = ending->kind == STEP_REARM ? STEP_MOVE : STEP_CANCEL;
    loopOperate(operation);
}

static void playPass(const Step *step) {
    const Adapter *adapter = player.adapter;
    if (step->kind == STEP_SEARCH) {
        clockSet(harnessNowNs + step->ns);
        adapter->refreshTime();
        if (adapter->isExact) adapter->pass(STEP_SEARCH);
        return;
    }
    polling.stepNs = step->ns;
    playerPasses++;
    player.handlerIsPending = step->kind == STEP_PASS;
    player.isRunning = polling.firesNothing = step->firesNothing;
    if (player.isRunning)
        adapter->run();
    else
        adapter->pass(step->kind);
    player.handlerIsPending = polling.firesNothing = false;
}

/* Returns the step that ends the current callback, or the STEP_STOP. */
// NOLINTNEXTLINE(misc-no-recursion)
static const Step *playSteps(void) {
    for (;;) {
        playOperations();
        const Step *step = player.next;
        if (step->kind == STEP_STOP) return step;
        player.next++;
        if (stepIsPass(step))
            playPass(step);
        else if (step->kind == STEP_FIRE)
            catchUp(step);
        else if (step->kind != STEP_LEAVE)
            return step;
    }
}

static void playerPlayTo(size_t position) {
    /* With a STEP_STOP put there, the code that walks the steps needs no test for the end. */
    Step *end = &player.script->steps[position];
    uint8_t kind = end->kind;
    end->kind = STEP_STOP;
    playSteps();
    end->kind = kind;
}

const char *playerOpen(const Adapter *adapter, LoopSetup setup, Script *script, size_t position) {
    if (!adapter->isExact && script->nests)
        return "unsupported: a timer's callback runs a pass of its own";
    if (!adapter->isExact && !scriptHasOrdinaryTimes(script))
        return "unsupported: the times span more than 15 years";
    player.adapter = adapter;
    player.script = script;
    player.next = &script->steps[position];

    clockSet(scriptTimeAt(script, position));
    setup.timerCount = script->timerCount;
    setup.commonDelays = script->commonDelays;
    setup.commonDelayCount = script->commonDelayCount;
    setup.onTimer = onTimer;
    setup.onReadable = onReadable;
    const char *problem = loopOpenBusy(adapter, setup);
    if (problem) return problem;

    Step *live = scriptStepsToReach(script, position);
    if (script->repeats)
        adapter->operate(live);
    else
        loopArmAged(live);
    firingLogStart(&player.log, script, position, live);
    return NULL;
}

static void rewindScript(void) {
    player.next = player.script->steps;
    firingLogStart(&player.log, player.script, 0, scriptStepsToReach(player.script, 0));
}

static long long firings(void) {
    return player.log.next - player.log.firings;
}

static const char *playerCheck(void) {
    return firingLogCheck(&player.log, playerPosition(), player.adapter->isExact);
}

double playerExtraShare(void) {
    return firingLogExtraShare(&player.log, playerPosition());
}

const Player loopPlayer = {playerPlayTo, playerPosition, rewindScript, playerCheck, firings};
