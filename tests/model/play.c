#include "helpers.h"
#include "invariant.h"
#include "player.h"
#include "strategies.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const LoopApi libraryApi = {
    .createLoop = aeCreateEventLoopWith,
    .deleteLoop = aeDeleteEventLoop,
    .setBeforeSleep = aeSetBeforeSleepProc,
    .setAfterSleep = aeSetAfterSleepProc,
    .setDontWait = aeSetDontWait,
    .processEvents = aeProcessEvents,
    .watch = aeCreateFileEvent,
    .unwatch = aeDeleteFileEvent,
    .createAfter = aeCreateTimeEvent,
    .createAt = aeCreateTimeEventAt,
    .resetAfter = aeResetTimeEvent,
    .resetAt = aeResetTimeEventAt,
    .deleteTimer = aeDeleteTimeEvent,
    .getDeadline = aeGetTimeEventDeadline,
    .getSleepDeadline = aeGetSleepDeadline,
    .getCounter = aeGetCounter,
    .now = aeNow,
    .advanceClock = aeAdvanceClock,
};

_Noreturn void failPlay(Player *player, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(player->progress->cause, CAUSE_SIZE, format, arguments);
    va_end(arguments);
    if (player->progress->stop) player->progress->stop(player->progress);
    abort();
}

void observe(Player *player, Line line) {
    line.depth = player->depth;
    if (player->written) {
        appendLine(player->written, line);
        return;
    }
    /* The last line of a run is like no other, so this cannot pass the end. */
    const Line *expected = &player->expected->lines[player->progress->linesMatched];
    if (!lineSatisfies(&line, expected)) {
        char wanted[LINE_TEXT_SIZE], got[LINE_TEXT_SIZE];
        renderLine(expected, wanted);
        renderLine(&line, got);
        failPlay(player, "expected \"%s\", but saw \"%s\"", wanted, got);
    }
    player->progress->linesMatched++;
    player->progress->heartbeat++;
}

void checkInvariants(Player *player) {
    if (player->written) return;
    if (player->ledger.misuse) failPlay(player, "%s", player->ledger.misuse);
    if (!aeCheckTimers(player->loop))
        failPlay(player, "the invariant check fails: an entry is lost, extra or out of place");
    if (aeGetCounter(player->loop, AE_COUNTER_BYTES) != (long long)player->ledger.bytes)
        failPlay(player, "the loop's count of bytes differs from its allocator's");
}

static int compareIds(const void *left, const void *right) {
    const PlayedTimer *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void checkRemains(Player *player) {
    if (player->ledger.misuse) failPlay(player, "%s", player->ledger.misuse);
    if (player->ledger.bytes) failPlay(player, "%zu bytes leaked", player->ledger.bytes);
    qsort(player->timers, (size_t)player->timerCount, sizeof(PlayedTimer), compareIds);
    for (long long i = 1; i < player->timerCount; i++)
        if (player->timers[i].id == player->timers[i - 1].id)
            failPlay(player, "the id %lld was given out twice", player->timers[i].id);
}

static void openLoop(Player *player) {
    aeAllocator allocator = ledgerAllocator(&player->ledger);
    aeLoopOptions options = AE_LOOP_OPTIONS_INIT;
    options.timer = player->progress->strategy;
    options.virtualClock = 1;
    options.allocator = &allocator;
    player->loop = player->api->createLoop(player->fd + 1, &options);
    if (!player->loop && errno == ENOMEM && player->ledger.refusals)
        player->loop = player->api->createLoop(player->fd + 1, &options);
    if (!player->loop) failPlay(player, "no loop could be made: %s", strerror(errno));
    player->ledger.exhausted = player->starved;
    if (player->progress->logsCalls) {
        aeTimerStrategy *strategy = &player->loop->timers.store.queue.strategy;
        *strategy = *spyOn(aeStrategyNamed(options.timer), &player->progress->log);
    }
}

static void play(Player *player, const Script *script) {
    size_t mostTimers = 1;
    for (size_t i = 0; i < script->length; i++) {
        if (script->steps[i].action == DO_CREATE) mostTimers++;
        if (script->steps[i].action == DO_CREATE_MANY) mostTimers += (size_t)script->steps[i].count;
    }
    int ends[2];
    if (pipe(ends) != 0) failPlay(player, "pipe: %s", strerror(errno));
    player->fd = ends[1];
    player->timers = orExit(calloc(mostTimers, sizeof(PlayedTimer)));
    player->next = script->steps;
    player->end = script->steps + script->length;
    player->progress->linesMatched = 0;
    player->progress->refusedRequest = player->ledger.refusedRequest;

    openLoop(player);
    runScript(player);
    checkRemains(player);

    free(player->timers);
    close(ends[0]);
    close(ends[1]);
}

Transcript playOnModel(const Script *script) {
    Transcript transcript = {0};
    Progress progress = {0};
    play(&(Player){.api = &modelApi, .written = &transcript, .progress = &progress}, script);
    return transcript;
}

void playOnLibrary(const Script *script, const Transcript *expected, const Conditions *conditions,
                   Progress *progress) {
    const Player fresh = {.api = &libraryApi,
                          .expected = expected,
                          .progress = progress,
                          .starved = conditions->shortage == ONLY_CREATION_GETS_MEMORY};
    uint64_t firstDigest = 0;
    for (int i = 0; conditions->strategies[i]; i++) {
        progress->strategy = conditions->strategies[i];
        Player player = fresh;
        play(&player, script);
        if (i == 0) firstDigest = player.digest;
        if (player.digest != firstDigest)
            failPlay(&player, "the ids, or the order of the last finalizers, differ from %s's",
                     conditions->strategies[0]);

        if (conditions->shortage != EACH_ALLOCATION_FAILS) continue;
        /* Past the first few dozen, the gaps widen: a strategy may allocate for each timer. */
        long long requests = player.ledger.requests;
        for (long long request = 1; request <= requests;
             request += request < 48 ? 1 : request / 2) {
            player = fresh;
            player.ledger.refusedRequest = request;
            play(&player, script);
            if (player.digest != firstDigest) failPlay(&player, "a refusal changed later ids");
        }
    }
}

void reportFailure(const Script *script, const Progress *progress) {
    Transcript transcript = playOnModel(script);
    fprintf(stderr, "  Times are nanoseconds on a virtual clock that starts at 0.\n");
    if (progress->refusedRequest)
        fprintf(stderr, "  Allocation number %lld is refused.\n", progress->refusedRequest);
    printTranscript(stderr, &transcript, progress->linesMatched);
    fprintf(stderr, "Then, under %s: %s.\n", progress->strategy, progress->cause);
    printCalls(stderr, &progress->log);
    free(transcript.lines);
}

Conditions allStrategies(Shortage shortage) {
    Conditions conditions = {.shortage = shortage};
    if (aeGetTimerNameAt(MAX_STRATEGIES)) {
        fputs("Raise MAX_STRATEGIES.\n", stderr);
        abort();
    }
    for (int i = 0; aeGetTimerNameAt(i); i++)
        conditions.strategies[i] = aeGetTimerNameAt(i);
    return conditions;
}
