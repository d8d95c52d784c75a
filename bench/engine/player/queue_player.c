#include "queue_player.h"

#include "queue_check.h"
#include "system/working_set.h"

#include <glib.h>
#include <string.h>

/* What a program keeps for a timer. `touches` stands for the rest of its work on the connection. */
typedef struct Record {
    uint64_t touches;
    bool isArmed;
    _Alignas(16) char node[];
} Record;

long long queueNowNs;

static const aeQueueAdapter *adapter;
static void *queue;
static QueueLog played;
static char *records;
static const Step *nextStep;

static Record *recordOf(uint32_t timer) {
    return (Record *)(records + timer * played.stride);
}

void queueFire(void *node) {
    Record *record = (Record *)((char *)node - offsetof(Record, node));
    record->touches++;
    record->isArmed = false;
    if (played.firingCount < played.firingRoom)
        played.firings[played.firingCount++] = (QueueFiring){nextStep, node};
}

static inline void operate(const Step *step) {
    Record *record = recordOf(step->timer);
    record->touches++;
    if (step->kind != STEP_CANCEL) {
        record->isArmed = true;
        adapter->arm(queue, record->node, queueNowNs + step->ns);
    } else if (record->isArmed) {
        record->isArmed = false;
        adapter->cancel(queue, record->node);
    }
}

static inline void expireBefore(const Step *step) {
    if (workingSetIsOn) workingSetTouch();
    nextStep = step;
    playerPasses++;
    adapter->expire(queue, queueNowNs, queueFire);
}

static void playTo(size_t position) {
    const Step *step = nextStep, *end = &played.script->steps[position];
    while (step < end) {
        const Step *current = step++;
        if (stepIsOperation(current) || current->kind == STEP_REARM) operate(current);
        if (!stepIsPass(current)) continue;

        queueNowNs += current->ns;
        if (current->kind != STEP_PHASE) *played.nextAnswer++ = adapter->next(queue);
        while (current->kind == STEP_PASS && step < end && stepIsOperation(step))
            operate(step++);
        if (current->kind != STEP_SEARCH) expireBefore(step);
    }
    nextStep = step;
}

static size_t position(void) {
    return (size_t)(nextStep - played.script->steps);
}

uint32_t queueArmedCount(void) {
    uint32_t count = 0;
    for (uint32_t timer = 0; timer < played.script->timerCount; timer++)
        count += recordOf(timer)->isArmed;
    return count;
}

/* A queue with ticks may still hold timers that the script has seen fire. */
static void cancelAll(void) {
    for (uint32_t timer = 0; timer < played.script->timerCount; timer++)
        if (recordOf(timer)->isArmed) operate((Step[]){cancelling(timer)});
}

static void startLog(size_t from) {
    g_free(played.setUp);
    played.setUp = scriptStepsToReach(played.script, from);
    played.first = nextStep = &played.script->steps[from];
    played.startNs = queueNowNs;
    played.firingCount = 0;
    played.nextAnswer = played.answers;
}

/* The pages that will be needed are touched now, and not while the clock runs. */
static void allocate(Script *script, size_t nodeSize, bool inConnections) {
    size_t unit = inConnections ? CONNECTION_BYTES : sizeof(Record), answers = 0;
    for (size_t i = 0; i < script->length; i++)
        answers += stepIsPass(&script->steps[i]);
    played = (QueueLog){.script = script,
                        .stride = (sizeof(Record) + nodeSize + unit - 1) / unit * unit,
                        .answers = g_new(long long, answers + 1),
                        .firings = g_new(QueueFiring, script->length + 1),
                        .firingRoom = script->length + 1};
    explicit_bzero(played.answers, answers * sizeof(long long));
    explicit_bzero(played.firings, (size_t)script->fired * sizeof(QueueFiring));
    records = g_malloc(script->timerCount * played.stride + CONNECTION_BYTES);
    records += -(uintptr_t)records % CONNECTION_BYTES;
    played.firstNode = recordOf(0)->node;
}

void queueOpen(const aeQueueAdapter *given, bool inConnections, Script *script, size_t position) {
    if (adapter) {
        cancelAll();
        adapter->destroy(queue);
    } else {
        allocate(script, given->nodeSize, inConnections);
    }
    memset(records, 0, script->timerCount * played.stride);
    adapter = given;
    queueNowNs = scriptTimeAt(script, position);
    startLog(position);
    queue = adapter->create(queueNowNs);
    for (const Step *step = played.setUp; stepIsOperation(step); step++)
        operate(step);
}

static void rewindScript(void) {
    cancelAll();
    startLog(0);
}

static const char *check(void) {
    return g_str_equal(adapter->name, "floor") ? NULL : queueCheck(adapter, &played, nextStep);
}

static long long firings(void) {
    return (long long)played.firingCount;
}

const Player queuePlayer = {playTo, position, rewindScript, check, firings};
