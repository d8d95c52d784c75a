/* The yardstick: the heap that anyone would write. It is 4-ary, has its keys in the array, moves a
 * timer in place, and keeps no order among equal deadlines. A node holds its timer's index. */
#include "queue_adapter.h"

#include <stdlib.h>

enum { ARITY = 4, IDLE = 0, ROOT = 3 }; /* From this root, siblings start at a multiple of 4. */

typedef struct Slot {
    long long deadline;
    size_t *node;
} Slot;

typedef struct Heap {
    Slot *slots;
    size_t end, room;
} Heap;

static size_t parentOf(size_t index) {
    return index / ARITY + ROOT - 1;
}

static size_t firstChildOf(size_t index) {
    return (index - ROOT + 1) * ARITY;
}

static void put(Slot *slots, size_t index, Slot slot) {
    slots[index] = slot;
    *slot.node = index;
}

static void siftUp(Slot *slots, size_t index, Slot slot) {
    for (; index > ROOT && slot.deadline < slots[parentOf(index)].deadline; index = parentOf(index))
        put(slots, index, slots[parentOf(index)]);
    put(slots, index, slot);
}

static void siftDown(Slot *slots, size_t end, size_t index, Slot slot) {
    for (size_t first; (first = firstChildOf(index)) < end;) {
        size_t least = first, last = first + ARITY < end ? first + ARITY : end;
        long long deadline = slots[first].deadline;
        for (size_t child = first + 1; child < last; child++) {
            least = slots[child].deadline < deadline ? child : least;
            deadline = slots[child].deadline < deadline ? slots[child].deadline : deadline;
        }
        if (deadline >= slot.deadline) break;
        put(slots, index, slots[least]);
        index = least;
    }
    put(slots, index, slot);
}

static inline void replace(Heap *heap, size_t index, Slot slot) {
    if (slot.deadline < heap->slots[index].deadline)
        siftUp(heap->slots, index, slot);
    else
        siftDown(heap->slots, heap->end, index, slot);
}

/* Aligned, so that four siblings share a cache line. */
static void grow(Heap *heap) {
    heap->room = heap->room ? 2 * heap->room : 16;
    Slot *slots = aligned_alloc(ARITY * sizeof(Slot), heap->room * sizeof(Slot));
    if (!slots) abort();
    for (size_t index = ROOT; index < heap->end; index++)
        slots[index] = heap->slots[index];
    free(heap->slots);
    heap->slots = slots;
}

static void *create(long long now) {
    (void)now;
    Heap *heap = calloc(1, sizeof *heap);
    heap->end = ROOT;
    return heap;
}

static void destroy(void *queue) {
    free(((Heap *)queue)->slots);
    free(queue);
}

static void arm(void *queue, void *node, long long deadline) {
    Heap *heap = queue;
    Slot slot = {deadline, node};
    if (*slot.node != IDLE) {
        replace(heap, *slot.node, slot);
        return;
    }
    if (heap->end >= heap->room) grow(heap);
    siftUp(heap->slots, heap->end++, slot);
}

static void cancel(void *queue, void *node) {
    Heap *heap = queue;
    size_t index = *(size_t *)node;
    *(size_t *)node = IDLE;
    if (index != --heap->end) replace(heap, index, heap->slots[heap->end]);
}

static long long next(void *queue) {
    const Heap *heap = queue;
    return heap->end > ROOT ? heap->slots[ROOT].deadline : LLONG_MAX;
}

static void expire(void *queue, long long now, void (*fire)(void *node)) {
    const Heap *heap = queue;
    while (heap->end > ROOT && heap->slots[ROOT].deadline <= now) {
        void *node = heap->slots[ROOT].node;
        cancel(queue, node);
        fire(node);
    }
}

const aeQueueAdapter *aeDescribeQueue(void) {
    static const aeQueueAdapter adapter = {
        "plain-heap", "this benchmark", sizeof(size_t), 0, create, destroy, arm, cancel,
        next,         .expire = expire};
    return &adapter;
}
