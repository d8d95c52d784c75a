/* After the command has run: writes a trace file for each loop that used timers. Most loops' events
 * come from the spool (see ../spool.h). A program on aetimers writes "native" traces itself, which
 * are completed and moved into place. */
#include "collect.h"
#include "process.h"
#include "support.h"
#include "warnings.h"
#include "writer.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct Collector {
    const Recording *recording;
    bool diskWasFull;
    Harvest harvest;
} Collector;

/* Puts a draft in its place. `cutBy` is why it has no stop row, or NULL. A draft that is still
 * being written is hard-linked there, and so goes on growing. */
static void place(Collector *collector, const char *draft, Trace trace, const char *cutBy,
                  bool isGrowing) {
    Harvest *harvest = &collector->harvest;
    if (!trace.counts.armings) {
        if (cutBy) warn("a loop has no trace, as it was cut off before its first timer: %s", cutBy);
        harvest->lostTraces += cutBy != NULL;
        harvest->loopsWithoutTimers += cutBy == NULL;
        if (!isGrowing) unlink(draft);
        free(trace.path);
        return;
    }
    if ((isGrowing ? link : rename)(draft, trace.path) != 0) {
        warn("cannot move %s to %s: %s", draft, trace.path, strerror(errno));
        harvest->lostTraces++;
        free(trace.path);
        return;
    }
    /* Between two links to one file, rename does nothing. */
    if (!isGrowing) unlink(draft);
    if (cutBy)
        warn("%s is cut off, and has the whole rows up to that point: %s", trace.path, cutBy);
    harvest->traces = grown(harvest->traces, harvest->traceCount, sizeof trace);
    harvest->traces[harvest->traceCount++] = trace;
}

/* ---- From the spool ---- */

/* NULL if there are none. The caller frees the result. */
static char *describeContradictions(Contradictions found) {
    const struct {
        size_t count;
        const char *what;
    } signs[] = {
        {found.unseenTimers, "timers were in the library that were not seen to be armed"},
        {found.unarmedFirings, "timers fired that were not seen to be armed"},
        {found.unarmedCancels, "timers were cancelled that were not seen to be armed"},
        {found.falseZeroDelays, "timers waited though every delay was read as 0"},
        {found.overdueTimers, "timers stayed unfired long after they were due"},
        {found.earlyFirings, "timers fired long before they were due"},
        {found.firingsWithoutPass, "timers fired though no pass was seen"},
    };
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (signs[i].count)
            return formatted(
                "%zu %s. So some calls went unseen or were misread. A plug-in that has "
                "the library built in bypasses the recorder",
                signs[i].count, signs[i].what);
    return NULL;
}

/* The result lasts until the next call. */
static const char *describeCut(const Spool *spool, int error) {
    static char text[128];
    if (error == EINTR) return "the writing was interrupted";
    if (error != SPOOL_IS_FULL) return error ? strerror(error) : NULL;
    snprintf(text, sizeof text, "the room for recording ran out, which is %s", spool->limit);
    return text;
}

static void writeLoop(Collector *collector, const Stream *stream, History *history) {
    const Recording *recording = collector->recording;
    char *name =
        formatted("trace-%lld-%" PRId32 "-%s-%" PRIu32 ".csv", (long long)recording->startedAt,
                  stream->origin.pid, nameOfLibrary(stream->origin.library), stream->origin.serial);
    char *draft = formatted("%s/%s", recording->workFolder, name);
    Trace trace = {.path = formatted("%s/%s", recording->folder, name)};

    Schedule schedule = reconcile(history);
    char *fault = describeContradictions(schedule.contradictions);
    if (fault && history->timerCount)
        warn("%s is recorded wrongly, and is marked so that bench/run refuses it: %s", trace.path,
             fault);
    else if (fault)
        warn("a loop has no trace: %s", fault);
    trace.isWrong = fault != NULL;
    bool hasMostEvents = stream->eventCount == recording->spool.maxStreamEvents;
    /* The phase in which the events end may lack some of its firings. */
    if (hasMostEvents || stream->cutBy) history->count = schedule.certainEvents;
    Written written = {0};
    if (history->timerCount)
        written =
            writeTrace(draft, history, &schedule, recording->maxBytes, stream->cutBy != 0, fault);
    trace.counts = written.counts;
    trace.shortenedDelays = schedule.shortenedDelays;
    trace.reachedLimit = written.reachedLimit || hasMostEvents;
    int cutBy = written.error;
    if (!cutBy && !written.counts.hasStop) cutBy = stream->cutBy;
    place(collector, draft, trace, describeCut(&recording->spool, cutBy), false);
    free(fault);
    free(schedule.due);
    free(draft);
    free(name);
}

static void collectSpool(Collector *collector) {
    const Spool *spool = &collector->recording->spool;
    Streams streams = streamsRead(spool);
    uint32_t serial = 1;
    for (; serial <= streams.highestSerial && !interruptingSignal(); serial++) {
        Stream *stream = &streams.bySerial[serial];
        History history = takeHistory(stream);
        /* So the trace has room even if something else has filled the disk. */
        if (collector->harvest.isFinal) spoolRelease(spool, stream);
        if (stream->ranLoop)
            writeLoop(collector, stream, &history);
        else
            collector->harvest.loopsWithoutTimers++;
        free(history.events);
    }
    if (serial <= streams.highestSerial)
        warn("the writing was interrupted, so %" PRIu32 " loop(s) have no trace",
             streams.highestSerial - serial + 1);
    if (spool->header->loopLostBy)
        warn("some loops were not recorded at all: %s",
             describeCut(spool, spool->header->loopLostBy));
    streamsFree(&streams);
}

/* ---- Native traces ---- */

/* The library can leave no word of why it stopped writing, so this looks at what is left. */
static const char *whyWritingFailed(const Collector *collector, const char *draft) {
    struct stat file;
    struct rlimit limit;
    if (stat(draft, &file) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)file.st_size + CHUNK_BYTES >= limit.rlim_cur)
        return "it reached the limit on a file's size (ulimit -f)";
    if (collector->diskWasFull) return strerror(ENOSPC);
    return "the program closed the trace's descriptor, or its write failed, as on a full disk or "
           "under a ulimit -f of its own";
}

/* A static daemon holds no lock on the spool to wait for. But no lease is given on a file that is
 * open for writing. */
static void awaitLastWriter(const char *path) {
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) return;
    while (fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN && !interruptingSignal())
        usleep(100 * 1000);
    close(fd);
}

static void collectNativeTrace(Collector *collector, const char *name) {
    char *draft = formatted("%s/%s", collector->recording->dropFolder, name);
    Trace trace = {.path = formatted("%s/%s", collector->recording->folder, name)};
    if (collector->harvest.isFinal) awaitLastWriter(draft);
    WholePart whole;
    const char *cutBy = NULL;
    int error = findWholePart(draft, &whole);
    if (error) {
        warn("cannot read %s: %s", draft, strerror(error));
        collector->harvest.lostTraces++;
        free(trace.path);
        free(draft);
        return;
    }
    if (collector->harvest.isFinal && !whole.counts.hasStop) {
        /* A program that only exits or is killed leaves whole lines; a failed write does not. */
        if (whole.fileEndsMidRow) cutBy = whyWritingFailed(collector, draft);
        error = keepWholePart(draft, &whole);
        if (!error && !cutBy) error = addStopRow(draft, &whole);
        if (error && !cutBy) cutBy = strerror(error);
    }
    trace.counts = whole.counts;
    if (cutBy && !whole.counts.lines) {
        warn("a loop on aetimers cannot start its trace: %s", cutBy);
        unlink(draft);
        free(trace.path);
    } else {
        place(collector, draft, trace, cutBy, !collector->harvest.isFinal);
    }
    free(draft);
}

static int isTrace(const struct dirent *entry) {
    return strncmp(entry->d_name, "trace-", strlen("trace-")) == 0;
}

/* Returns how many there are. Without a collector it only counts them. */
static int collectNativeTraces(const char *folder, Collector *collector) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, isTrace, alphasort);
    for (int i = 0; i < count; i++) {
        if (collector) collectNativeTrace(collector, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return count;
}

Harvest collectTraces(const Recording *recording, bool processesAreLeft) {
    Collector collector = {.recording = recording, .harvest.isFinal = !processesAreLeft};
    struct statvfs disk;
    collector.diskWasFull = fstatvfs(recording->spool.fd, &disk) == 0 && disk.f_blocks &&
                            disk.f_bavail * disk.f_frsize < 1 << 20;
    collectSpool(&collector);
    collectNativeTraces(recording->dropFolder, &collector);
    return collector.harvest;
}

bool hasNativeTrace(const Recording *recording) {
    return collectNativeTraces(recording->dropFolder, NULL) > 0;
}
