/* skiplist: Pugh's skip list, linked both ways so that removal needs no search, and with fingers.
 *
 * The lowest level is a ring of the nodes themselves. One node in eight also has a "tower", and the
 * upper levels are rings of towers, each with a quarter of those below. A "finger" is the node that
 * was last armed with a delay of some power of two. Time-outs of one length land side by side, so
 * an insertion tries the tail, then a few steps from its finger, and only then searches from the
 * top.
 *
 * Invariant  Each level is a sorted ring through the head. A node knows which fingers are on it.
 * Cost       nearest: O(1). remove, and collect for each entry due: O(1) expected. insert, move:
 *            O(1) expected for a few fixed delays, otherwise O(log N) expected, and O(N) at worst.
 * Bytes      48 for each entry, and a tower of 45 on average for one entry in eight.
 * Worst at   Random delays among a million timers: most steps of a search miss the cache. */
#include "strategy.h"

enum { NODES_PER_TOWER = 8, MAX_HEIGHT = 15, FINGERS = 64, STEPS_FROM_FINGER = 6 };

typedef struct Tower Tower;

typedef struct Node {
    aeTimerEntry entry; /* `link.next` is the next node. */
    aeTimerEntry *previous;
    Tower *tower;     /* Or NULL. */
    uint64_t fingers; /* A bit for each that is on this node. */
} Node;

typedef struct Links {
    Tower *next;
    Tower *previous;
} Links;

/* Towers are made by `reserve`, and lent to nodes. */
struct Tower {
    long long deadline; /* Its node's, so that a search reads towers alone. */
    Node *node;
    unsigned height;
    Links levels[]; /* A spare tower's first `next` is the next spare. */
};

typedef struct Skiplist {
    Node head;       /* Its tower has MAX_HEIGHT, while there is room for any entry. */
    unsigned height; /* No level from here up holds a tower. */
    uint64_t random;
    Tower *spare;
    size_t towerCount;
    const aeTimerHost *host;
    Node *fingers[FINGERS];
} Skiplist;

static Node *nextOf(const Node *node) {
    return (Node *)node->entry.link.next;
}

static Node *previousOf(const Node *node) {
    return (Node *)node->previous;
}

static void join(Node *earlier, Node *later) {
    earlier->entry.link.next = &later->entry;
    later->previous = &earlier->entry;
}

/* Unlike the lowest bit, it needs no helper from the compiler's library on a 32-bit machine. */
static int highestBit(uint64_t bits) {
    return 63 - __builtin_clzll(bits);
}

/* Marsaglia's xorshift64. */
static uint64_t drawRandom(Skiplist *list) {
    list->random ^= list->random << 13;
    list->random ^= list->random >> 7;
    list->random ^= list->random << 17;
    return list->random;
}

static void init(void *self, const aeTimerHost *host, long long now) {
    (void)now;
    Skiplist *list = self;
    list->host = host;
    list->random = UINT64_C(0x9E3779B97F4A7C15); /* One seed for all, so that a run repeats. */
    list->head.entry.deadline = -1;              /* It precedes every node. */
    join(&list->head, &list->head);
    for (size_t finger = 0; finger < FINGERS; finger++)
        list->fingers[finger] = &list->head;
}

/* ---- The stock of towers ---- */

static size_t towerSize(unsigned height) {
    return sizeof(Tower) + height * sizeof(Links);
}

static Tower *newTower(const Skiplist *list, unsigned height) {
    Tower *tower = list->host->allocate(list->host->context, towerSize(height));
    if (tower) tower->height = height;
    return tower;
}

static void deleteTower(const Skiplist *list, Tower *tower) {
    if (tower) list->host->release(list->host->context, tower, towerSize(tower->height));
}

static void pushSpare(Skiplist *list, Tower *tower) {
    tower->levels[0].next = list->spare;
    list->spare = tower;
}

static Tower *popSpare(Skiplist *list) {
    Tower *tower = list->spare;
    if (tower) list->spare = tower->levels[0].next;
    return tower;
}

static bool addHeadTower(Skiplist *list) {
    Tower *top = list->head.tower = newTower(list, MAX_HEIGHT);
    if (!top) return false;
    top->node = &list->head;
    for (unsigned level = 0; level < MAX_HEIGHT; level++)
        top->levels[level] = (Links){top, top};
    return true;
}

/* It reads no node, since a queue may be deleted after its nodes were freed. */
static void deleteTowersInUse(Skiplist *list) {
    Tower *top = list->head.tower;
    for (Tower *tower = top ? top->levels[0].next : NULL, *next; tower != top; tower = next) {
        next = tower->levels[0].next;
        deleteTower(list, tower);
    }
    deleteTower(list, top);
    list->head.tower = NULL;
}

static bool reserve(void *self, size_t count) {
    Skiplist *list = self;
    if (count > INT32_MAX) return false;
    size_t towerCount = count / NODES_PER_TOWER;
    for (; list->towerCount > towerCount && list->spare; list->towerCount--)
        deleteTower(list, popSpare(list));
    if (count == 0) {
        deleteTowersInUse(list);
        return true;
    }
    if (!list->head.tower && !addHeadTower(list)) return false;
    for (; list->towerCount < towerCount; list->towerCount++) {
        unsigned height = 1 + (unsigned)__builtin_clzll(drawRandom(list)) / 2;
        Tower *tower = newTower(list, height < MAX_HEIGHT ? height : MAX_HEIGHT);
        if (!tower) return false;
        pushSpare(list, tower);
    }
    return true;
}

/* ---- Finding a node's place. Each of these returns the node that it should follow. ---- */

static bool comesBefore(const Node *other, const Node *node) {
    aeCountVisit();
    return aeTimerPrecedes(&other->entry, &node->entry);
}

static bool towerComesBefore(const Tower *tower, const Node *node) {
    if (tower->deadline == node->entry.deadline) return comesBefore(tower->node, node);
    aeCountVisit();
    aeCountComparison();
    return tower->deadline < node->entry.deadline;
}

/* This and the next need a node that is not the last, so that a walk forwards ends by itself. */
static Node *searchFromTop(const Skiplist *list, const Node *node) {
    const Tower *top = list->head.tower, *tower = top;
    for (unsigned level = list->height; level-- > 0;)
        while (tower->levels[level].next != top &&
               towerComesBefore(tower->levels[level].next, node))
            tower = tower->levels[level].next;
    Node *place = tower->node;
    while (comesBefore(nextOf(place), node))
        place = nextOf(place);
    return place;
}

/* NULL if the place is not near. */
static Node *searchNear(Node *place, const Node *node) {
    bool goesForwards = comesBefore(place, node);
    for (int step = 0; step < STEPS_FROM_FINGER; step++) {
        Node *neighbour = goesForwards ? nextOf(place) : previousOf(place);
        if (comesBefore(neighbour, node) != goesForwards) return goesForwards ? place : neighbour;
        place = neighbour;
    }
    return NULL;
}

/* Also moves the finger to the node. */
static Node *search(Skiplist *list, Node *node) {
    long long delay = node->entry.deadline - *list->host->now;
    int finger = delay > 0 ? highestBit((uint64_t)delay) : 0;
    Node *start = list->fingers[finger], *place = searchNear(start, node);
    node->fingers = UINT64_C(1) << finger;
    start->fingers &= ~node->fingers;
    list->fingers[finger] = node;
    return place ? place : searchFromTop(list, node);
}

/* ---- Linking and unlinking ---- */

/* Gives a linked node a tower. Its neighbours are found by walking back, with no comparison. */
static void raiseTower(Skiplist *list, Node *node) {
    /* There are as many towers as expected. When chance asks for more, a node stays low. */
    Tower *tower = popSpare(list), *top = list->head.tower;
    if (!tower) return;
    bool isLast = nextOf(node) == &list->head;
    const Node *earlier = node;
    while (!isLast && !earlier->tower) {
        aeCountVisit();
        earlier = previousOf(earlier);
    }
    Tower *place = earlier->tower;
    for (unsigned level = 0; level < tower->height; level++) {
        if (isLast) place = top->levels[level].previous;
        while (place->height <= level) {
            aeCountVisit();
            place = place->levels[level - 1].previous;
        }
        Tower *next = place->levels[level].next;
        tower->levels[level] = (Links){next, place};
        place->levels[level].next = next->levels[level].previous = tower;
    }
    if (tower->height > list->height) list->height = tower->height;
    tower->deadline = node->entry.deadline;
    tower->node = node;
    node->tower = tower;
}

static void lowerTower(Skiplist *list, Tower *tower) {
    for (unsigned level = tower->height; level-- > 0;) {
        Links links = tower->levels[level];
        links.previous->levels[level].next = links.next;
        links.next->levels[level].previous = links.previous;
        if (links.next == links.previous && links.next == list->head.tower) list->height = level;
    }
    pushSpare(list, tower);
}

static void insert(void *self, aeTimerEntry *entry) {
    Skiplist *list = self;
    Node *node = (Node *)entry, *place = previousOf(&list->head);
    node->tower = NULL;
    node->fingers = 0;
    if (!comesBefore(place, node)) place = search(list, node);
    join(node, nextOf(place));
    join(place, node);
    if (drawRandom(list) % NODES_PER_TOWER == 0) raiseTower(list, node);
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    aeCountVisit();
    Skiplist *list = self;
    Node *node = (Node *)entry, *previous = previousOf(node);
    join(previous, nextOf(node));
    if (node->tower) lowerTower(list, node->tower);
    if (!node->fingers) return;
    previous->fingers |= node->fingers;
    for (uint64_t fingers = node->fingers; fingers; fingers &= fingers - 1)
        list->fingers[highestBit(fingers & -fingers)] = previous;
}

static void move(void *self, aeTimerEntry *entry) {
    removeEntry(self, entry);
    insert(self, entry);
}

static aeTimerNearest nearest(void *self) {
    const Skiplist *list = self;
    aeCountVisit();
    return (aeTimerNearest){nextOf(&list->head)->entry.deadline, true};
}

static bool firstIsDue(const Skiplist *list, long long now) {
    aeCountVisit();
    return aeTimerIsDue(&nextOf(&list->head)->entry, now) && nextOf(&list->head) != &list->head;
}

static aeTimerEntry *collect(void *self, long long now) {
    Skiplist *list = self;
    if (!firstIsDue(list, now)) return NULL;
    /* A node that leaves keeps its link to the next, so the due ones are chained already. */
    aeTimerEntry *first = list->head.entry.link.next, *last;
    do {
        last = list->head.entry.link.next;
        removeEntry(list, last);
    } while (firstIsDue(list, now));
    last->link.next = NULL;
    return first;
}

/* ---- The invariant ---- */

/* `latest` has the last tower so far on each level. This one must follow it there. */
static bool checkTower(const Node *node, Tower **latest) {
    Tower *tower = node->tower;
    for (unsigned level = 0; level < tower->height; level++) {
        if (tower->levels[level].previous != latest[level] ||
            latest[level]->levels[level].next != tower)
            return false;
        latest[level] = tower;
    }
    return tower->node == node;
}

static bool check(void *self, size_t count) {
    Skiplist *list = self;
    const Node *head = &list->head;
    if (!head->tower) return count == 0;
    Tower *latest[MAX_HEIGHT];
    for (unsigned level = 0; level < MAX_HEIGHT; level++)
        latest[level] = head->tower;
    for (const Node *node = nextOf(head); node != head; node = nextOf(node)) {
        const Tower *tower = node->tower;
        if (count-- == 0 || previousOf(nextOf(node)) != node ||
            !aeTimerPrecedes(node->previous, &node->entry))
            return false;
        if (tower && (tower->height > list->height || tower->deadline != node->entry.deadline ||
                      !checkTower(node, latest)))
            return false;
    }
    for (size_t finger = 0; finger < FINGERS; finger++)
        if (list->fingers[finger] != head && !(list->fingers[finger]->fingers >> finger & 1))
            return false;
    return count == 0 && checkTower(head, latest);
}

const aeTimerStrategy aeTimerSkiplist = {
    .name = "skiplist",
    .entrySize = sizeof(Node),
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
