/* heap-lazy: `heap`, with the laziness of `wheel`. A cell's deadline is only its entry's "key". A
 * postponement leaves the cell alone, and it is "stale" until it comes to the top.
 *
 * Invariant  No key is before its parent's, and no entry is due before its key.
 * Cost       As `heap`, but O(1) for a postponement, and O(log N) for each stale cell whose key
 *            comes. So one pass can take O(N log N).
 * Bytes      As `heap`.
 * Worst at   Many time-outs that were armed together and then pushed back: one pass sinks all. */
#include "due_batch.h"

/* Takes the twin's functions. Its table goes unused, and is weak so that it may come twice. */
#define aeTimerHeap __attribute__((weak)) aeTimerUnusedTwin
#include "heap.c" // NOLINT(bugprone-suspicious-include)

static void lazyMove(void *self, aeTimerEntry *entry) {
    Cell *cells = ((Heap *)self)->cells;
    aeCountComparison();
    if (entry->deadline < cells[entry->link.words[0]].deadline)
        siftUp(cells, entry->link.words[0], (Cell){entry->deadline, entry});
}

static aeTimerNearest lazyNearest(void *self) {
    aeCountVisit();
    Cell top = ((Heap *)self)->cells[ROOT];
    return (aeTimerNearest){top.deadline, top.deadline == top.entry->deadline};
}

/* Once a key has come, it settles the stale cells behind it too, to spare a wake-up for each. */
static aeTimerEntry *lazyCollect(void *self, long long now) {
    Heap *heap = self;
    if (!topIsDue(heap, now)) return NULL;
    aeDueBatch batch;
    aeDueBatchStart(&batch);
    while (heap->end > ROOT) {
        aeTimerEntry *entry = heap->cells[ROOT].entry;
        if (!lazyNearest(heap).exact) {
            siftDown(heap, ROOT, (Cell){entry->deadline, entry});
            continue;
        }
        if (!aeTimerIsDue(entry, now)) break;
        removeEntry(heap, entry);
        aeDueBatchAdd(&batch, entry);
    }
    return aeDueBatchFinish(&batch);
}

static bool lazyCheck(void *self, size_t count) {
    const Heap *heap = self;
    for (size_t index = ROOT; index < heap->end; index++) {
        Cell cell = heap->cells[index];
        if (cell.entry->link.words[0] != index || cell.entry->deadline < cell.deadline ||
            (index > ROOT && precedes(cell, heap->cells[parentOf(index)])))
            return false;
    }
    return heap->end - ROOT == count;
}

const aeTimerStrategy aeTimerExtra = {
    .name = "heap-lazy",
    .entrySize = sizeof(aeTimerEntry),
    .stateSize = sizeof(Heap),
    .init = init,
    .reserve = reserve,
    .insert = insert,
    .remove = removeEntry,
    .move = lazyMove,
    .nearest = lazyNearest,
    .collect = lazyCollect,
    .check = lazyCheck,
};
