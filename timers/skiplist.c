/* skiplist: Pugh's skip list with p = 1/4, linked both ways so that removal needs no search.
 *
 * Invariant  Each level is a sorted ring through the head, and holds the nodes taller than it.
 * Cost       nearest: O(1). remove, and collect for each entry due: O(1) expected. insert, move:
 *            O(log N) expected, O(N) at worst.
 * Bytes      32 for each entry, and a node of 45 on average, with the allocator's overhead.
 * Worst at   Random delays among a million timers: most steps of a search miss the cache. */
#include "strategy.h"

enum { MAX_HEIGHT = 16 };

typedef struct Node Node;

typedef struct Links {
    Node *next;
    Node *previous;
} Links;

/* Nodes are made by `reserve`, each with its height, and lent to entries. */
struct Node {
    long long deadline; /* A copy, so that a search stays among the nodes. */
    aeTimerEntry *entry;
    unsigned height;
    Links levels[];
};

typedef struct Skiplist {
    Node *head;      /* Of MAX_HEIGHT. It exists while any node does. */
    Node *spare;     /* Chained through level 0. */
    unsigned height; /* No level from here up holds a node. */
    size_t nodeCount;
    uint64_t random;
    const aeTimerHost *host;
} Skiplist;

static void init(void *self, const aeTimerHost *host, long long now) {
    (void)now;
    /* One seed for all, so that a run can be repeated. */
    *(Skiplist *)self = (Skiplist){.host = host, .random = UINT64_C(0x9E3779B97F4A7C15)};
}

static unsigned drawHeight(Skiplist *list) {
    /* Marsaglia's xorshift64. */
    list->random ^= list->random << 13;
    list->random ^= list->random >> 7;
    list->random ^= list->random << 17;
    unsigned height = 1 + (unsigned)__builtin_ctzll(list->random) / 2;
    return height < MAX_HEIGHT ? height : MAX_HEIGHT;
}

static size_t nodeSize(unsigned height) {
    return sizeof(Node) + height * sizeof(Links);
}

static Node *newNode(const Skiplist *list, unsigned height) {
    Node *node = list->host->allocate(list->host->context, nodeSize(height));
    if (!node) return NULL;
    node->height = height;
    for (unsigned level = 0; level < height; level++)
        node->levels[level] = (Links){node, node};
    return node;
}

static void deleteNode(const Skiplist *list, Node *node) {
    if (node) list->host->release(list->host->context, node, nodeSize(node->height));
}

static void pushSpare(Skiplist *list, Node *node) {
    node->levels[0].next = list->spare;
    list->spare = node;
}

static Node *popSpare(Skiplist *list) {
    Node *node = list->spare;
    list->spare = node->levels[0].next;
    return node;
}

static bool reserve(void *self, size_t count) {
    Skiplist *list = self;
    for (; list->nodeCount > count; list->nodeCount--)
        deleteNode(list, popSpare(list));
    if (count == 0) {
        deleteNode(list, list->head);
        list->head = NULL;
        return true;
    }
    if (!list->head) list->head = newNode(list, MAX_HEIGHT);
    if (!list->head) return false;
    for (; list->nodeCount < count; list->nodeCount++) {
        Node *node = newNode(list, drawHeight(list));
        if (!node) return false;
        pushSpare(list, node);
    }
    return true;
}

static bool precedes(const Node *a, const Node *b) {
    if (a->deadline != b->deadline) return a->deadline < b->deadline;
    return a->entry->sequence < b->entry->sequence;
}

static void linkNode(Skiplist *list, Node *node) {
    Node *head = list->head;
    node->deadline = node->entry->deadline;
    if (node->height > list->height) list->height = node->height;

    /* Constant time-outs always land at the end, which the ring reaches without a search. */
    Node *tail = head->levels[0].previous;
    bool isLast = tail == head || precedes(tail, node);
    Node *place = head;
    for (unsigned level = isLast ? node->height : list->height; level-- > 0;) {
        if (isLast) place = head->levels[level].previous;
        Node *next = place->levels[level].next;
        for (; next != head && precedes(next, node); next = place->levels[level].next)
            place = next;
        if (level >= node->height) continue;
        node->levels[level] = (Links){next, place};
        place->levels[level].next = next->levels[level].previous = node;
    }
}

static void unlinkNode(Skiplist *list, const Node *node) {
    for (unsigned level = 0; level < node->height; level++) {
        Links links = node->levels[level];
        links.previous->levels[level].next = links.next;
        links.next->levels[level].previous = links.previous;
    }
    while (list->height > 0 && list->head->levels[list->height - 1].next == list->head)
        list->height--;
}

static void insert(void *self, aeTimerEntry *entry) {
    Node *node = popSpare(self);
    node->entry = entry;
    entry->link.pointer = node;
    linkNode(self, node);
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    unlinkNode(self, entry->link.pointer);
    pushSpare(self, entry->link.pointer);
}

static void move(void *self, aeTimerEntry *entry) {
    unlinkNode(self, entry->link.pointer);
    linkNode(self, entry->link.pointer);
}

static aeTimerNearest nearest(void *self) {
    const Skiplist *list = self;
    return (aeTimerNearest){list->head->levels[0].next->deadline, true};
}

static aeTimerEntry *collect(void *self, long long now) {
    Skiplist *list = self;
    aeTimerEntry *first;
    aeTimerEntry **end = &first;
    while (list->height > 0 && nearest(list).time <= now) {
        aeTimerEntry *entry = list->head->levels[0].next->entry;
        removeEntry(list, entry);
        *end = entry;
        end = &entry->link.next;
    }
    *end = NULL;
    return first;
}

/* The level is sorted and holds `count` nodes, of which `*taller` belong to the next one up. */
static bool checkLevel(const Node *head, unsigned level, size_t count, size_t *taller) {
    *taller = 0;
    const Node *previous = head;
    for (; count > 0; count--) {
        const Node *node = previous->levels[level].next;
        if (node == head || node->height <= level || node->levels[level].previous != previous ||
            node->entry->link.pointer != node || node->deadline != node->entry->deadline ||
            (previous != head && !precedes(previous, node)))
            return false;
        *taller += node->height > level + 1;
        previous = node;
    }
    return previous->levels[level].next == head && head->levels[level].previous == previous;
}

static bool check(void *self, size_t count) {
    const Skiplist *list = self;
    if (!list->head) return count == 0;
    for (unsigned level = 0; level < MAX_HEIGHT; level++)
        if ((count > 0) != (level < list->height) || !checkLevel(list->head, level, count, &count))
            return false;
    return true;
}

const aeTimerStrategy aeTimerSkiplist = {
    .name = "skiplist",
    .entrySize = sizeof(aeTimerEntry),
    .stateSize = sizeof(Skiplist),
    .init = init,
    .reserve = reserve,
    .insert = insert,
    .remove = removeEntry,
    .move = move,
    .nearest = nearest,
    .collect = collect,
    .check = check,
};
