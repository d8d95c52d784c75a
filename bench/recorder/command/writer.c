/* Writes a loop's events as the CSV rows of a trace, and stops before the size limit. */
#include "writer.h"
#include "process.h"
#include "support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>

/* Two times of 20 characters and a unit, an id, an event and the separators. */
enum { LONGEST_ROW_BYTES = 72 };

/* A timer as the replay will see it. */
typedef struct Timer {
    size_t id; /* 0 unless it is armed. */
    int64_t deadlineNs;
    uint64_t sequence; /* Of its arming, which decides between equal deadlines. */
} Timer;

typedef struct Writer {
    FILE *file;
    uint64_t maxBytes;
    TraceCounts counts;
    int error;
    int64_t nowNs;
    Timer *timers;
    /* The id that was freed last is used first, which keeps ids small and rows alike. */
    size_t *freeIds;
    size_t freeIdCount, highestId;
} Writer;

static const char *suffixFor(int64_t nanoseconds) {
    return imaxabs(nanoseconds) >= AE_TRACE_LONG_TIME_FROM ? AE_TRACE_LONG_TIME_SUFFIX : "";
}

static void countBytes(Writer *writer, int printed) {
    if (printed < 0) writer->error = errno;
    if (printed > 0) writer->counts.bytes += (uint64_t)printed;
}

/* After a failure nothing is written, since a later success would leave a gap. */
static void writeRow(Writer *writer, aeTraceEvent event, size_t id, const int64_t *delayNs) {
    if (writer->error) return;
    int64_t nowNs = writer->nowNs;
    const char *suffix = suffixFor(nowNs), *name = nameOfEvent(event);
    int printed;
    if (delayNs)
        printed =
            fprintf(writer->file, "%" PRId64 "%s," AE_TRACE_ID_PREFIX "%zu,%" PRId64 "%s,%s\n",
                    nowNs, suffix, id, *delayNs, suffixFor(*delayNs), name);
    else if (id)
        printed = fprintf(writer->file, "%" PRId64 "%s," AE_TRACE_ID_PREFIX "%zu,,%s\n", nowNs,
                          suffix, id, name);
    else
        printed = fprintf(writer->file, "%" PRId64 "%s,,,%s\n", nowNs, suffix, name);
    countBytes(writer, printed);
    countRow(&writer->counts, event);
}

static void writeArming(Writer *writer, const Event *arming, aeTraceEvent event) {
    Timer *timer = &writer->timers[arming->timer];
    if (!timer->id)
        timer->id =
            writer->freeIdCount ? writer->freeIds[--writer->freeIdCount] : ++writer->highestId;
    timer->deadlineNs = writer->nowNs + arming->delayNs;
    timer->sequence = writer->counts.armings;
    writeRow(writer, event, timer->id, &arming->delayNs);
}

static void writeEnding(Writer *writer, Timer *timer, aeTraceEvent event) {
    writeRow(writer, event, timer->id, NULL);
    writer->freeIds[writer->freeIdCount++] = timer->id;
    timer->id = 0;
}

static int byFiringOrder(const void *first, const void *second, void *timers) {
    const Timer *a = (Timer *)timers + ((const DueTimer *)first)->timer;
    const Timer *b = (Timer *)timers + ((const DueTimer *)second)->timer;
    if (a->deadlineNs != b->deadlineNs) return a->deadlineNs < b->deadlineNs ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void writePhase(Writer *writer, DueTimer *due, size_t count) {
    if (count > 1) qsort_r(due, count, sizeof *due, byFiringOrder, writer->timers);
    for (size_t i = 0; i < count; i++)
        if (!due[i].fires) writeEnding(writer, &writer->timers[due[i].timer], AE_TRACE_DELETE);
    writeRow(writer, AE_TRACE_PHASE, 0, NULL);
    for (size_t i = 0; i < count; i++) {
        if (!due[i].fires) continue;
        Timer *timer = &writer->timers[due[i].timer];
        writeRow(writer, AE_TRACE_FIRE, timer->id, NULL);
        if (due[i].repeat) {
            writeArming(writer, due[i].repeat, AE_TRACE_REARM);
            due[i].repeat->kind = EVENT_NONE;
        } else {
            writeEnding(writer, timer, AE_TRACE_END);
        }
    }
}

static void writeEvent(Writer *writer, const Event *event, DueTimer *due, size_t dueCount) {
    if (event->kind == EVENT_NONE) return;
    Timer *timer = &writer->timers[event->timer];
    writer->nowNs = event->timeNs;
    if (event->kind == EVENT_SEARCH) {
        writeRow(writer, AE_TRACE_SEARCH, 0, NULL);
    } else if (event->kind == EVENT_PHASE) {
        writePhase(writer, due, dueCount);
    } else if (event->kind == EVENT_ARM || event->kind == EVENT_REPEAT) {
        writeArming(writer, event, timer->id ? AE_TRACE_RESET : AE_TRACE_CREATE);
    } else if (event->kind == EVENT_CANCEL && timer->id) {
        writeEnding(writer, timer, AE_TRACE_DELETE);
    }
}

/* The stop row must fit too. */
static bool hasRoomFor(const Writer *writer, uint64_t rows) {
    return writer->counts.lines + rows + 1 < AE_TRACE_MOST_LINES &&
           writer->counts.bytes + (rows + 1) * LONGEST_ROW_BYTES <= writer->maxBytes;
}

/* Returns false if it stopped at the size limit. */
static bool writeEvents(Writer *writer, const Event *events, size_t count, Schedule *schedule) {
    DueTimer *due = schedule->due, *endOfDue = due + schedule->dueCount;
    for (size_t i = 0; i < count && !writer->error; i++) {
        size_t dueCount = 0;
        while (due + dueCount < endOfDue && due[dueCount].phase == i)
            dueCount++;
        /* A phase is written with all of its firings, or not at all. */
        if (!hasRoomFor(writer, 1 + 2 * dueCount)) return false;
        writeEvent(writer, &events[i], due, dueCount);
        due += dueCount;
        if (interruptingSignal()) break;
    }
    return true;
}

Written writeTrace(const char *path, History *history, Schedule *schedule, uint64_t maxBytes,
                   bool isCut, const char *fault) {
    Writer writer = {.file = fopen(path, "w"), .maxBytes = maxBytes, .counts.lines = 2};
    if (!writer.file) return (Written){.error = errno};
    writer.timers = allocateZeroed(history->timerCount + 1, sizeof(Timer));
    writer.freeIds = allocateZeroed(history->timerCount, sizeof(size_t));
    countBytes(&writer, fprintf(writer.file, AE_TRACE_FORMAT_LINE "\n"));
    /* bench/kit/inputs/table.py looks for these words. */
    if (fault)
        countBytes(&writer, fprintf(writer.file, "# aetimers recorded this wrongly: %s\n", fault));
    countBytes(&writer, fprintf(writer.file, AE_TRACE_HEADER "\n"));
    writeRow(&writer, AE_TRACE_START, 0, NULL);
    bool reachedLimit = !writeEvents(&writer, history->events, history->count, schedule);
    bool wasInterrupted = interruptingSignal();
    if ((reachedLimit || !isCut) && !wasInterrupted) writeRow(&writer, AE_TRACE_STOP, 0, NULL);
    free(writer.timers);
    free(writer.freeIds);

    if (writer.error) __fpurge(writer.file);
    if (fclose(writer.file) != 0 && !writer.error) writer.error = errno;
    if (!writer.error) return (Written){writer.counts, reachedLimit, wasInterrupted ? EINTR : 0};
    WholePart whole;
    if (findWholePart(path, &whole) == 0) keepWholePart(path, &whole);
    return (Written){.counts = whole.counts, .error = writer.error};
}
