/* Writes a loop's timer operations as CSV, in the format of docs/traces.md. Recording must never
 * harm the program: once a write fails the trace just ends, and its reader sees that it was cut. */
#include "trace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 60 * 1024,
    LONGEST_ROW_BYTES = 128,
    NAME_ATTEMPTS = 100,
    /* Many programs exit without deleting their loop, so rows go out before a wait. A busy loop
     * does that only once in each interval, unless the wait could hold them back for long. */
    FLUSH_INTERVAL_NS = 1000000,
    LONG_WAIT_NS = 1000000000
};

struct aeTrace {
    aeMemory *memory;
    int fd;
    pid_t owner;
    bool ended;
    long long start;
    long long latest;     /* The time of the last row, from `start`. */
    long long quietUntil; /* A short wait before this time does not flush. */
    rlim_t fileBytes;
    size_t bufferedBytes;
    char buffer[BUFFER_BYTES];
};

static const struct {
    char name[8];
    bool hasId;
    bool hasDelay;
} rowKinds[] = {
    [AE_TRACE_CREATE] = {"create", true, true},  [AE_TRACE_RESET] = {"reset", true, true},
    [AE_TRACE_DELETE] = {"delete", true, false}, [AE_TRACE_SEARCH] = {"search", false, false},
    [AE_TRACE_PHASE] = {"phase", false, false},  [AE_TRACE_FIRE] = {"fire", true, false},
    [AE_TRACE_REARM] = {"rearm", true, true},    [AE_TRACE_RETURN] = {"return", true, false},
    [AE_TRACE_END] = {"end", true, false},
};

/* Writing past RLIMIT_FSIZE raises SIGXFSZ, which kills by default, so stop short of it. The
 * limit may change while the program runs. */
static size_t bytesAllowed(const aeTrace *trace, size_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return wanted;
    rlim_t room = limit.rlim_cur > trace->fileBytes ? limit.rlim_cur - trace->fileBytes : 0;
    return room < (rlim_t)wanted ? (size_t)room : wanted;
}

static bool writeBuffer(aeTrace *trace) {
    for (size_t done = 0; done < trace->bufferedBytes;) {
        size_t allowed = bytesAllowed(trace, trace->bufferedBytes - done);
        ssize_t written = allowed ? write(trace->fd, trace->buffer + done, allowed) : 0;
        if (written < 0 && errno == EINTR) continue;
        if (written == 0) errno = allowed ? EIO : EFBIG;
        if (written <= 0) return false;
        done += (size_t)written;
        trace->fileBytes += (rlim_t)written;
    }
    return true;
}

/* A forked child holds a copy of the buffer and shares the file, so it must write nothing. */
static void flush(aeTrace *trace) {
    trace->ended = trace->ended || getpid() != trace->owner || !writeBuffer(trace);
    trace->bufferedBytes = 0;
}

static void appendText(aeTrace *trace, const char *text) {
    while (*text)
        trace->buffer[trace->bufferedBytes++] = *text++;
}

static void appendNumber(aeTrace *trace, long long number) {
    char *end = trace->buffer + trace->bufferedBytes;
    trace->bufferedBytes +=
        (size_t)snprintf(end, BUFFER_BYTES - trace->bufferedBytes, "%lld", number);
}

/* A spreadsheet keeps 15 digits of a number, but all of a text, which the unit makes it. */
static void appendDuration(aeTrace *trace, long long nanoseconds) {
    const long long sixteenDigits = 1000000000000000;
    appendNumber(trace, nanoseconds);
    if (nanoseconds >= sixteenDigits || nanoseconds <= -sixteenDigits) appendText(trace, "ns");
}

/* Names sort by the time of creation. O_EXCL settles a tie between threads. */
static int createFile(char path[PATH_MAX], const char *directory, pid_t pid) {
    struct timespec wall = {0, 0};
    (void)clock_gettime(CLOCK_REALTIME, &wall);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        int length = snprintf(path, PATH_MAX, "%s/trace-%lld-%09ld-%ld.csv", directory,
                              (long long)wall.tv_sec, (long)wall.tv_nsec + attempt, (long)pid);
        if (length < 0 || length >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || (errno != EEXIST && errno != EINTR)) return fd;
    }
    return -1;
}

aeTrace *aeTraceOpen(aeMemory *memory, const char *directory, long long now) {
    aeTrace *trace = aeAllocate(memory, 1, sizeof *trace);
    if (!trace) return NULL;
    trace->memory = memory;
    trace->owner = getpid();
    trace->start = now;

    char path[PATH_MAX];
    trace->fd = createFile(path, directory, trace->owner);
    if (trace->fd >= 0) {
        /* The event comes last, so that a row which was cut short never passes for a whole one. */
        appendText(trace, "# aetimers trace format 1\ntime_ns,id,delay_ns,event\n0,,,start\n");
        flush(trace);
        if (!trace->ended) return trace;
        int cause = errno;
        close(trace->fd);
        unlink(path);
        errno = cause;
    }
    aeRelease(memory, trace, 1, sizeof *trace);
    return NULL;
}

void aeTraceRecord(aeTrace *trace, aeTraceEvent event, long long now, long long id,
                   long long deadline) {
    if (trace->ended) return;
    int savedErrno = errno;
    trace->latest = now - trace->start;
    appendDuration(trace, trace->latest);
    appendText(trace, ",");
    if (rowKinds[event].hasId) {
        appendText(trace, "t"); /* Text, as an id too can pass 15 digits. */
        appendNumber(trace, id);
    }
    appendText(trace, ",");
    if (rowKinds[event].hasDelay) appendDuration(trace, deadline - now);
    appendText(trace, ",");
    appendText(trace, rowKinds[event].name);
    appendText(trace, "\n");
    if (trace->bufferedBytes > BUFFER_BYTES - LONGEST_ROW_BYTES) flush(trace);
    errno = savedErrno;
}

void aeTraceIdle(aeTrace *trace, long long now, long long timeoutNs) {
    bool longWait = timeoutNs < 0 || timeoutNs > LONG_WAIT_NS;
    if (trace->bufferedBytes == 0 || (now < trace->quietUntil && !longWait)) return;
    int savedErrno = errno;
    flush(trace);
    trace->quietUntil = now < LLONG_MAX - FLUSH_INTERVAL_NS ? now + FLUSH_INTERVAL_NS : now;
    errno = savedErrno;
}

void aeTraceClose(aeTrace *trace) {
    int savedErrno = errno;
    appendDuration(trace, trace->latest);
    appendText(trace, ",,,stop\n");
    flush(trace);
    close(trace->fd);
    aeRelease(trace->memory, trace, 1, sizeof *trace);
    errno = savedErrno;
}
