#include "spy.h"

#include "slab.h"

#include <stdarg.h>
#include <string.h>

static const aeTimerStrategy *watched;
static CallLog *callLog;

static void append(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Adds to the text of the latest call. */
static void append(const char *format, ...) {
    char *text = callLog->calls[(callLog->count - 1) % CALLS_KEPT];
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, CALL_TEXT_SIZE - length, format, arguments);
    va_end(arguments);
}

static void begin(const char *function) {
    callLog->calls[callLog->count++ % CALLS_KEPT][0] = '\0';
    callLog->running = function;
    append("%s", function);
}

static void end(void) {
    callLog->running = NULL;
}

static unsigned slotOf(const aeTimerEntry *entry) {
    return aeTimerOf((aeTimerEntry *)entry)->slot;
}

static void beginWithKey(const char *function, const aeTimerEntry *entry) {
    begin(function);
    append("(entry %u: deadline %lld, sequence %llu)", slotOf(entry), entry->deadline,
           (unsigned long long)entry->sequence);
}

static bool reserve(void *self, size_t count) {
    begin("reserve");
    append("(%zu)", count);
    bool hasRoom = watched->reserve(self, count);
    if (!hasRoom) append(" gives false");
    end();
    return hasRoom;
}

static void insert(void *self, aeTimerEntry *entry) {
    beginWithKey("insert", entry);
    watched->insert(self, entry);
    end();
}

static void removeEntry(void *self, aeTimerEntry *entry) {
    begin("remove");
    append("(entry %u)", slotOf(entry));
    watched->remove(self, entry);
    end();
}

static void move(void *self, aeTimerEntry *entry) {
    beginWithKey("move", entry);
    watched->move(self, entry);
    end();
}

static aeTimerNearest nearest(void *self) {
    begin("nearest");
    aeTimerNearest answer = watched->nearest(self);
    append("() gives %lld, %s", answer.time, answer.exact ? "exact" : "a lower bound");
    end();
    return answer;
}

static void refine(void *self, long long now) {
    begin("refine");
    append("(%lld)", now);
    watched->refine(self, now);
    end();
}

static aeTimerEntry *collect(void *self, long long now) {
    enum { ENTRIES_SHOWN = 6 };
    begin("collect");
    append("(%lld)", now);
    aeTimerEntry *due = watched->collect(self, now);
    append(" gives %s", due ? "entries" : "nothing");
    const aeTimerEntry *entry = due;
    for (int shown = 0; entry && shown < ENTRIES_SHOWN; shown++, entry = entry->link.next)
        append(" %u", slotOf(entry));
    if (entry) append(" and more");
    end();
    return due;
}

/* It follows every step, so it is listed only when it objects. */
static bool check(void *self, size_t count) {
    callLog->running = "check";
    bool isSound = watched->check(self, count);
    if (!isSound) {
        begin("check");
        append("(%zu) gives false", count);
    }
    end();
    return isSound;
}

const aeTimerStrategy *spyOn(const aeTimerStrategy *strategy, CallLog *log) {
    static aeTimerStrategy spy;
    watched = strategy;
    callLog = log;
    *log = (CallLog){.count = 0};
    spy = *strategy;
    spy.insert = insert;
    spy.remove = removeEntry;
    spy.move = move;
    spy.nearest = nearest;
    spy.collect = collect;
    spy.check = check;
    if (spy.reserve) spy.reserve = reserve;
    if (spy.refine) spy.refine = refine;
    return &spy;
}

void printCalls(FILE *out, const CallLog *log) {
    if (log->count > 0)
        fprintf(out, "The strategy's last calls follow. An entry's number is its slot.\n");
    for (size_t n = log->count > CALLS_KEPT ? log->count - CALLS_KEPT : 0; n < log->count; n++)
        fprintf(out, "  %s\n", log->calls[n % CALLS_KEPT]);
    if (log->running) fprintf(out, "Its function %s did not return.\n", log->running);
}
