/* The worked example with one fault added, which the environment variable FAULT picks. NAME gives
 * its name. Its checker approves of anything, as a careless author's might. */
#include "strategy.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* The example's aeTimerExtra, compiled under this name. */
extern const aeTimerStrategy pairingHeap;

typedef struct State {
    void *heap[1]; /* First, so that the example's functions can take `self`. */
    const aeTimerHost *host;
    size_t held, capacity;
    char *room; /* A byte for each entry, to give `reserve` something to get wrong. */
} State;

static const char *fault = "";
static char name[64] = "faulty";

__attribute__((constructor)) static void readEnvironment(void) {
    const char *chosenFault = getenv("FAULT"), *chosenName = getenv("NAME");
    if (chosenFault) fault = chosenFault;
    if (chosenName) strncpy(name, chosenName, sizeof name - 1);
}

static bool has(const char *candidate) {
    return strcmp(fault, candidate) == 0;
}

static void init(void *self, const aeTimerHost *host, long long now) {
    (void)now;
    ((State *)self)->host = host;
}

static bool reserve(void *self, size_t count) {
    State *state = self;
    const aeTimerHost *host = state->host;
    char *room = count ? host->allocate(host->context, count) : NULL;
    if (count && !room) {
        if (has("drops-all-when-refused")) state->heap[0] = NULL;
        if (has("ignores-refusal")) state->room = NULL;
        return count <= state->capacity || has("ignores-refusal");
    }
    if (count || !has("leak")) host->release(host->context, state->room, state->capacity);
    if (count && has("overrun")) room[count] = 1;
    state->room = room;
    state->capacity = count;
    return true;
}

static void insert(void *self, aeTimerEntry *entry) {
    State *state = self;
    if (!state->room) raise(SIGSEGV);
    state->held++;
    if (has("unstable-ties")) entry->sequence = ~entry->sequence;
    pairingHeap.insert(self, entry);
    if (has("loses-third-entry") && state->held == 3) state->heap[0] = NULL;
    if (has("loses-entries-when-large") && state->held == 3000) state->heap[0] = NULL;
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    State *state = self;
    if (has("crash") && state->held > 1) raise(SIGSEGV);
    if (has("exit")) _Exit(0);
    state->held--;
    pairingHeap.remove(self, entry);
}

static void move(void *self, aeTimerEntry *entry) {
    for (volatile bool spins = has("hang"); spins;)
        continue;
    if (!has("ignores-move")) pairingHeap.move(self, entry);
}

static aeTimerNearest nearest(void *self) {
    aeTimerNearest answer = pairingHeap.nearest(self);
    if (has("truncates-time")) answer.time &= UINT32_MAX;
    return answer;
}

static aeTimerEntry *collect(void *self, long long now) {
    aeTimerEntry *due = pairingHeap.collect(self, now);
    for (const aeTimerEntry *entry = due; entry; entry = entry->link.next)
        ((State *)self)->held--;
    if (!has("wrong-order") || !due || !due->link.next) return due;
    aeTimerEntry *second = due->link.next;
    due->link.next = second->link.next;
    second->link.next = due;
    return second;
}

static bool check(void *self, size_t count) {
    return !has("loses-entries-when-large") || pairingHeap.check(self, count);
}

const aeTimerStrategy aeTimerExtra = {
    .name = name,
    .entrySize = sizeof(aeTimerEntry) + 2 * sizeof(void *),
    .stateSize = sizeof(State),
    .init = init,
    .reserve = reserve,
    .insert = insert,
    .remove = removeEntry,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
