/* heap: a 4-ary heap in an array, with the deadlines inline.
 *
 * Invariant  No cell is due before its parent, and each entry knows its cell. Equal deadlines are
 *            in no order, so no comparison reads an entry: `collect` sorts those that come due.
 * Cost       nearest: O(1). insert, remove, move, and collect for each entry due: O(log N) at
 *            worst, and about O(1) for a random entry and deadline. reserve: O(1) amortised, and
 *            O(N) when the array is copied.
 * Bytes      24 for each entry, and 16 to 32 in the array; up to 64 before it shrinks.
 * Worst at   Firing among a million timers: each removal sinks a cell through every level. */
#include "chain.h"

/* The root is at index ROOT, not 0, so that each group of siblings fills one cache line of a
 * page-aligned array. */
enum { ARITY = 4, ROOT = ARITY - 1, MIN_CAPACITY = 32 };

typedef struct Cell {
    long long deadline;
    aeTimerEntry *entry; /* Its `link.words[0]` is this cell's index. */
} Cell;

typedef struct Heap {
    Cell *cells;
    size_t end; /* Cells from ROOT to here are in use. */
    size_t capacity;
    const aeTimerHost *host;
} Heap;

static size_t parentOf(size_t index) {
    return index / ARITY + ROOT - 1;
}

static size_t firstChildOf(size_t index) {
    return (index - ROOT + 1) * ARITY;
}

static bool precedes(Cell a, Cell b) {
    aeCountComparison();
    return a.deadline < b.deadline;
}

static void init(void *self, const aeTimerHost *host, long long now) {
    (void)now;
    *(Heap *)self = (Heap){.end = ROOT, .host = host};
}

static bool reserve(void *self, size_t count) {
    Heap *heap = self;
    if (count > INT32_MAX || count > SIZE_MAX / 4 / sizeof(Cell)) return false;
    size_t needed = count ? ROOT + count : 0;
    if (needed <= heap->capacity && needed > heap->capacity / 4) return true;

    size_t capacity = needed ? MIN_CAPACITY : 0;
    while (capacity < needed)
        capacity *= 2;
    Cell *cells = NULL;
    if (capacity) {
        cells = heap->host->allocate(heap->host->context, capacity * sizeof(Cell));
        if (!cells) return needed <= heap->capacity;
        if (heap->cells) __builtin_memcpy(cells, heap->cells, heap->end * sizeof(Cell));
    }
    heap->host->release(heap->host->context, heap->cells, heap->capacity * sizeof(Cell));
    heap->cells = cells;
    heap->capacity = capacity;
    return true;
}

static void put(Cell *cells, size_t index, Cell cell) {
    aeCountVisit();
    cells[index] = cell;
    cell.entry->link.words[0] = (uint32_t)index;
}

static inline void siftUp(Cell *cells, size_t hole, Cell cell) {
    for (; hole > ROOT && precedes(cell, cells[parentOf(hole)]); hole = parentOf(hole))
        put(cells, hole, cells[parentOf(hole)]);
    put(cells, hole, cell);
}

static inline size_t earlierOf(const Cell *cells, size_t a, size_t b) {
    aeCountVisit();
    return precedes(cells[b], cells[a]) ? b : a;
}

static inline size_t earliestSibling(const Cell *cells, size_t first, size_t end) {
    _Static_assert(ARITY == 4, "the tournament has four players");
    /* A tournament compiles to conditional moves, where a scan mispredicts at every level. */
    if (first + ARITY <= end)
        return earlierOf(cells, earlierOf(cells, first, first + 1),
                         earlierOf(cells, first + 2, first + 3));
    size_t earliest = first;
    for (size_t sibling = first + 1; sibling < end; sibling++)
        earliest = earlierOf(cells, earliest, sibling);
    return earliest;
}

static inline void siftDown(const Heap *heap, size_t hole, Cell cell) {
    Cell *cells = heap->cells;
    while (firstChildOf(hole) < heap->end) {
        size_t child = earliestSibling(cells, firstChildOf(hole), heap->end);
        if (!precedes(cells[child], cell)) break;
        put(cells, hole, cells[child]);
        hole = child;
    }
    put(cells, hole, cell);
}

/* Fills a hole anywhere: the cell may belong above it as well as below. */
static inline void fill(const Heap *heap, size_t hole, Cell cell) {
    if (hole > ROOT && precedes(cell, heap->cells[parentOf(hole)]))
        siftUp(heap->cells, hole, cell);
    else
        siftDown(heap, hole, cell);
}

static void insert(void *self, aeTimerEntry *entry) {
    Heap *heap = self;
    siftUp(heap->cells, heap->end++, (Cell){entry->deadline, entry});
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    Heap *heap = self;
    size_t hole = entry->link.words[0];
    if (hole != --heap->end) fill(heap, hole, heap->cells[heap->end]);
}

static void move(void *self, aeTimerEntry *entry) {
    fill(self, entry->link.words[0], (Cell){entry->deadline, entry});
}

static aeTimerNearest nearest(void *self) {
    const Heap *heap = self;
    aeCountVisit();
    return (aeTimerNearest){heap->cells[ROOT].deadline, true};
}

static bool topIsDue(const Heap *heap, long long now) {
    aeCountVisit();
    aeCountComparison();
    return heap->end > ROOT && heap->cells[ROOT].deadline <= now;
}

/* Out of line, so that a pass with nothing due saves no registers. */
__attribute__((noinline)) static aeTimerEntry *takeDue(Heap *heap, long long now) {
    aeTimerEntry *first, **end = &first;
    do {
        long long deadline = heap->cells[ROOT].deadline;
        aeTimerEntry *ties = NULL;
        do {
            aeTimerEntry *entry = heap->cells[ROOT].entry;
            if (--heap->end > ROOT) siftDown(heap, ROOT, heap->cells[heap->end]);
            entry->link.next = ties;
            ties = entry;
        } while (topIsDue(heap, deadline));
        for (*end = ties->link.next ? aeSortDueChain(ties) : ties; *end;)
            end = &(*end)->link.next;
    } while (topIsDue(heap, now));
    return first;
}

static aeTimerEntry *collect(void *self, long long now) {
    return topIsDue(self, now) ? takeDue(self, now) : NULL;
}

static bool check(void *self, size_t count) {
    const Heap *heap = self;
    for (size_t index = ROOT; index < heap->end; index++) {
        Cell cell = heap->cells[index];
        if (cell.entry->link.words[0] != index || cell.entry->deadline != cell.deadline ||
            (index > ROOT && precedes(cell, heap->cells[parentOf(index)])))
            return false;
    }
    return heap->end - ROOT == count;
}

const aeTimerStrategy aeTimerHeap = {
    .name = "heap",
    .entrySize = sizeof(aeTimerEntry),
    .stateSize = sizeof(Heap),
    .init = init,
    .reserve = reserve,
    .insert = insert,
    .remove = removeEntry,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
