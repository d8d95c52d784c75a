/* Runs inside a recorded process. It maps the spool (see ../spool.h), keeps a Log for each event
 * loop, and appends that loop's events to the spool. */
#include "log.h"
#include "hooks.h"
#include "warn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_once_t spoolIsMapped = PTHREAD_ONCE_INIT;
static SpoolHeader *spool;
static int attachError; /* Why there is no spool. */

static pthread_mutex_t listLock = PTHREAD_MUTEX_INITIALIZER;
static Log *_Atomic allLogs; /* Only grows, so it is read without the lock. */
static THREAD_LOCAL Log *lastUsed;
/* Stands in for a Log that could not be allocated. */
static Log lostLog = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = true};

static _Atomic bool hasPolled, isAccountedFor;
static struct Stranger *_Atomic ownStranger;

void logPoll(void) {
    if (!spool || isAccountedFor || atomic_exchange(&hasPolled, true)) return;
    for (struct Stranger *each = spool->strangers; each < spool->strangers + MOST_STRANGERS; each++)
        if (!atomic_exchange(&each->isTaken, true)) {
            strncpy(each->name, program_invocation_short_name, NAME_BYTES - 1);
            ownStranger = each;
            break;
        }
    if (isAccountedFor) accountForProcess(); /* Another thread did so meanwhile. */
}

void accountForProcess(void) {
    isAccountedFor = true;
    struct Stranger *stranger = atomic_exchange(&ownStranger, NULL);
    if (stranger) stranger->isTaken = false;
}

/* The child has a copy of each loop, which gets a stream of its own if the child ever uses it. */
static void branchAfterFork(void) {
    ownStranger = NULL;
    pthread_mutex_init(&listLock, NULL);
    for (Log *log = allLogs; log; log = log->next) {
        pthread_mutex_init(&log->lock, NULL);
        if (!log->origin.serial) continue;
        log->origin.parentSerial = log->origin.serial;
        log->origin.parentEvents = log->events;
        log->origin.serial = 0;
        log->events = 0;
    }
}

static void mapSpool(void) {
    const char *path = secure_getenv(SPOOL_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    /* The lock lasts as long as the mapping, even once the descriptor is closed. bench/record tests
     * it to learn whether a daemon is still running. */
    void *mapping = MAP_FAILED;
    if (fd >= 0 && flock(fd, LOCK_SH) == 0)
        mapping = mmap(NULL, sizeof *spool, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    attachError = path ? errno : 0;
    if (fd >= 0) close(fd);
    if (mapping == MAP_FAILED) return;
    spool = mapping;
    spool->processes++;
    pthread_atfork(NULL, NULL, branchAfterFork);
}

/* Runs before main, and so before the program can give up its right to open the spool. Another
 * library's constructor may need it sooner still. */
__attribute__((constructor)) static void requireSpool(void) {
    int savedErrno = errno;
    pthread_once(&spoolIsMapped, mapSpool);
    errno = savedErrno;
}

static void warnOfNoSpool(void) {
    if (attachError)
        warn("it is not recorded, since as user %u it cannot open %s: %s", getuid(),
             secure_getenv(SPOOL_VARIABLE), strerror(attachError));
    else
        warn("it is not recorded, since " SPOOL_VARIABLE " was taken out of its environment");
}

static Log *findLog(const void *loop) {
    Log *log = allLogs;
    while (log && log->loop != loop)
        log = log->next;
    return log;
}

static Log *addLog(void) {
    Log *log = calloc(1, sizeof *log);
    if (!log) return NULL;
    pthread_mutex_init(&log->lock, NULL);
    log->next = allLogs;
    allLogs = log;
    return log;
}

static Log *startLog(const void *loop, Library library) {
    Log *log = findLog(NULL);
    if (!log) log = addLog();
    if (!log) {
        if (spool) spool->loopLostBy = ENOMEM;
        return &lostLog;
    }
    log->origin = (StreamOrigin){.library = library};
    log->events = 0;
    log->ended = !spool;
    memset(&log->state, 0, sizeof log->state);
    log->loop = loop;
    return log;
}

Log *logOf(const void *loop, Library library) {
    if (lastUsed && lastUsed->loop == loop) return lastUsed;
    lastUsed = findLog(loop);
    if (lastUsed) return lastUsed;

    int savedErrno = errno;
    requireSpool();
    if (!spool) warnOfNoSpool();
    accountForProcess();
    pthread_mutex_lock(&listLock);
    lastUsed = findLog(loop);
    if (!lastUsed) lastUsed = startLog(loop, library);
    pthread_mutex_unlock(&listLock);
    errno = savedErrno;
    return lastUsed;
}

void logForget(const void *loop) {
    Log *log = findLog(loop);
    if (log) log->loop = NULL;
}

void logForgetLibrary(Library library) {
    for (Log *log = allLogs; log; log = log->next)
        if (log->origin.library == library) log->loop = NULL;
}

/* Has the kernel find disk space for each page now, by a call that does nothing but store there. If
 * the disk is full the call fails, whereas a store of ours would raise SIGBUS. */
static bool findRoomFor(Chunk *chunk) {
    for (size_t offset = 0; offset < CHUNK_BYTES; offset += (size_t)getpagesize())
        if (syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, (char *)chunk + offset, _NSIG / 8) != 0)
            return false;
    return true;
}

/* Maps the next free chunk, and returns 0 or why it could not. Mapping the whole spool would break
 * a program that locks its memory, and there is no descriptor left to map a part with. But mremap,
 * given a size of 0, maps the header's file anew at any length, of which we keep the end. */
static int mapFreeChunk(Chunk **chunk) {
    uint64_t index = spool->chunksTaken++;
    if (index >= spool->chunkCapacity) return SPOOL_IS_FULL;
    munlock(spool, sizeof *spool); /* The new mapping would inherit the lock. */
    Chunk *chunks = mremap(spool, 0, (index + 1) * CHUNK_BYTES, MREMAP_MAYMOVE);
    if (chunks == MAP_FAILED) return errno;
    munmap(chunks, index * CHUNK_BYTES);
    if (findRoomFor(&chunks[index])) {
        *chunk = &chunks[index];
        return 0;
    }
    int error = errno == EFAULT ? ENOSPC : errno;
    munmap(&chunks[index], CHUNK_BYTES);
    return error;
}

static bool takeChunk(Log *log) {
    int savedErrno = errno;
    Chunk *chunk = NULL;
    int error = mapFreeChunk(&chunk);
    errno = savedErrno;
    if (!chunk) {
        *(log->events ? &log->chunk->cutBy : &spool->loopLostBy) = error;
        return false;
    }
    if (!log->origin.serial) {
        log->origin.serial = ++spool->streams;
        log->origin.pid = getpid();
    }
    if (log->chunk) munmap(log->chunk, CHUNK_BYTES);
    log->chunk = chunk;
    chunk->origin = log->origin;
    return true;
}

void logEvent(Log *log, EventKind kind, const void *timer, int64_t timeNs, int64_t value) {
    pthread_mutex_lock(&log->lock);
    uint32_t position = (uint32_t)(log->events % CHUNK_EVENTS);
    log->ended =
        log->ended || log->events == spool->maxStreamEvents || (position == 0 && !takeChunk(log));
    if (!log->ended) {
        log->chunk->events[position] = (Event){timeNs, {value}, (uintptr_t)timer, kind};
        atomic_store_explicit(&log->chunk->count, position + 1, memory_order_release);
        log->events++;
    }
    pthread_mutex_unlock(&log->lock);
}

int64_t nanosecondsOf(double seconds) {
    double nanoseconds = seconds * 1e9;
    if (nanoseconds < (double)-LONGEST_DELAY_NS) return -LONGEST_DELAY_NS;
    if (nanoseconds < (double)LONGEST_DELAY_NS)
        return (int64_t)(nanoseconds < 0 ? nanoseconds - 0.5 : nanoseconds + 0.5);
    return LONGEST_DELAY_NS;
}
