/* An adapter that watches the real one. The steps are played twice, and each call counts with the
 * shorter of its two times, since an interrupt takes longer than most queues' longest call. */
#include "queue_probe.h"

#include "player/queue_player.h"
#include "system/clock.h"
#include "trial.h"

#include <malloc.h>

enum { LOOKS_AT_MEMORY = 32, MOST_WAKES_IN_SLEEP = 100 };

static const aeQueueAdapter *real;
static GArray *firstTimesNs;
static bool isWatching, isSecondPlay;
static guint calls;
static long long longestNs, vainWakes, bytesBefore, expiredAtNs;

static void noteCall(long long fromNs) {
    uint32_t ns = (uint32_t)MIN(realNowNs() - fromNs, UINT32_MAX);
    if (!isWatching) return;
    if (!isSecondPlay) g_array_append_val(firstTimesNs, ns);
    if (isSecondPlay && calls < firstTimesNs->len)
        longestNs = MAX(longestNs, MIN(ns, g_array_index(firstTimesNs, uint32_t, calls)));
    calls++;
}

/* glibc counts the small blocks in its cache as allocated. Filling it makes them the same each
 * time. */
static long long allocatedBytes(void) {
    enum { LARGEST_CACHED = 1032, CACHED_OF_A_SIZE = 7 };
    for (size_t size = sizeof(size_t); size <= LARGEST_CACHED; size += sizeof(size_t)) {
        void *blocks[CACHED_OF_A_SIZE];
        for (int i = 0; i < CACHED_OF_A_SIZE; i++)
            blocks[i] = g_malloc(size);
        for (int i = 0; i < CACHED_OF_A_SIZE; i++)
            g_free(blocks[i]);
    }
    struct mallinfo2 heap = mallinfo2();
    return (long long)heap.uordblks + (long long)heap.hblkhd;
}

static void *create(long long now) {
    bytesBefore = allocatedBytes();
    expiredAtNs = now;
    return real->create(now);
}

static void arm(void *queue, void *node, long long deadline) {
    long long fromNs = realNowNs();
    real->arm(queue, node, deadline);
    noteCall(fromNs);
}

static void cancel(void *queue, void *node) {
    long long fromNs = realNowNs();
    real->cancel(queue, node);
    noteCall(fromNs);
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    long long fromNs = realNowNs();
    real->expire(queue, expiredAtNs = now, fire);
    noteCall(fromNs);
}

/* Until the time of the pass, this wakes whenever the queue says so, as a program would. */
static long long next(void *queue) {
    for (int wakes = 0;; wakes++) {
        long long fromNs = realNowNs(), wakeAt = real->next(queue);
        noteCall(fromNs);
        if (wakeAt >= queueNowNs || wakes == MOST_WAKES_IN_SLEEP) return wakeAt;
        long long firings = queuePlayer.firings();
        expire(queue, MAX(expiredAtNs, wakeAt), queueFire);
        vainWakes += queuePlayer.firings() == firings;
    }
}

/* Returns the bytes for each timer at the fullest moment that it looked at, or 0. */
static double play(const aeQueueAdapter *watcher, size_t from, size_t to) {
    double bytes = 0;
    uint32_t mostArmed = 0;
    queueOpen(watcher, trialHas("connections"), trial.script, from);
    calls = vainWakes = playerPasses = 0;
    isWatching = true;
    for (size_t look = 1; look <= LOOKS_AT_MEMORY; look++) {
        queuePlayer.playTo(
            scriptNextCut(trial.script, from + (to - from) * look / LOOKS_AT_MEMORY));
        uint32_t armed = queueArmedCount();
        if (armed <= mostArmed) continue;
        mostArmed = armed;
        bytes = (double)real->nodeSize + (double)MAX(0, allocatedBytes() - bytesBefore) / armed;
    }
    isWatching = false;
    return bytes;
}

void queueProbe(size_t from, size_t to) {
    real = trial.implementation->queue;
    static aeQueueAdapter watcher = {
        .create = create, .arm = arm, .cancel = cancel, .next = next, .expire = expire};
    watcher.destroy = real->destroy;
    firstTimesNs = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    play(&watcher, from, to);
    isSecondPlay = true; /* Now the probe itself allocates nothing. */
    double bytes = play(&watcher, from, to);
    if (bytes > 0) trialSetCounter("bytes_per_timer", bytes);
    trialSetCounter("longest_call_ns", (double)longestNs);
    if (playerPasses)
        trialSetCounter("vain_wakes_per_pass", (double)vainWakes / (double)playerPasses);
}
