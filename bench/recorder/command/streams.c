/* Creates the spool, the file that recorded processes log to (see ../spool.h), and reads it back as
 * a stream of chunks for each loop. */
#include "streams.h"
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void limitSize(Spool *spool, uint64_t bytes, const char *limit) {
    if (bytes / CHUNK_BYTES >= spool->chunkCapacity) return;
    spool->chunkCapacity = bytes / CHUNK_BYTES;
    spool->limit = limit;
}

static void chooseSize(Spool *spool) {
    spool->chunkCapacity = UINT64_MAX;
    limitSize(spool, UINT64_C(16) << 30, "16 GiB"); /* Ten traces of the greatest length. */
    /* The other half is left for the traces and for the program. */
    struct statvfs disk;
    if (fstatvfs(spool->fd, &disk) == 0 && disk.f_blocks)
        limitSize(spool, disk.f_bavail * disk.f_frsize / 2, "half of the space left on the disk");
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        limitSize(spool, limit.rlim_cur, "the limit on a file's size (ulimit -f)");
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        limitSize(spool, limit.rlim_cur / 8, "an eighth of the limit on memory (ulimit -v)");
}

bool spoolCreate(Spool *spool, const char *path, uint64_t maxStreamEvents) {
    spool->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (spool->fd < 0) return false;
    chooseSize(spool);
    spool->maxStreamEvents = maxStreamEvents;
    /* Even with no room for a chunk, a program on aetimers can be recorded. */
    SpoolHeader header = {spool->chunkCapacity, maxStreamEvents, .chunksTaken = 1};
    uint64_t bytes = spool->chunkCapacity ? spool->chunkCapacity * CHUNK_BYTES : sizeof header;
    if (write(spool->fd, &header, sizeof header) != sizeof header ||
        ftruncate(spool->fd, (off_t)bytes) != 0 || fchmod(spool->fd, 0666) != 0)
        return false;
    spool->header = mmap(NULL, bytes, PROT_READ, MAP_SHARED, spool->fd, 0);
    return spool->header != MAP_FAILED;
}

void spoolAwaitLastProcess(const Spool *spool) {
    /* A process lets go of its lock for a moment when it runs another program. So the lock must
     * be free twice, with no process having started in between. */
    uint32_t processes;
    do {
        flock(spool->fd, LOCK_EX);
        processes = spool->header->processes;
        flock(spool->fd, LOCK_UN);
        usleep(100 * 1000);
    } while (flock(spool->fd, LOCK_EX | LOCK_NB) != 0 || spool->header->processes != processes);
}

static bool hasRunLoop(const Stream *stream) {
    for (size_t i = 0; i < stream->eventCount; i++) {
        uint32_t kind = eventOfStream(stream, i)->kind;
        if (kind == EVENT_SEARCH || kind == EVENT_EXPIRE) return true;
    }
    return false;
}

/* A child's serial is higher than its parent's. */
static void findHeirs(Streams *streams) {
    for (uint32_t serial = streams->highestSerial; serial > 0; serial--) {
        Stream *stream = &streams->bySerial[serial];
        uint32_t parentSerial = stream->origin.parentSerial;
        stream->ranLoop = !parentSerial || hasRunLoop(stream);
        if (!parentSerial || parentSerial >= serial || !(stream->ranLoop || stream->heirs))
            continue;
        Stream *parent = &streams->bySerial[parentSerial];
        parent->heirs = grown(parent->heirs, parent->heirCount, sizeof(Stream *));
        parent->heirs[parent->heirCount++] = stream;
    }
}

Streams streamsRead(const Spool *spool) {
    const SpoolHeader *header = spool->header;
    Streams streams = {.highestSerial = header->streams};
    streams.bySerial = allocateZeroed((size_t)streams.highestSerial + 1, sizeof(Stream));
    uint64_t taken = header->chunksTaken;
    for (uint64_t index = 1; index < taken && index < spool->chunkCapacity; index++) {
        /* Skip a chunk that the disk had no room for. It is a hole in the file, and on a full tmpfs
         * even reading it in memory would raise SIGBUS. */
        Chunk *chunk = (Chunk *)spool->header + index;
        uint32_t count = 0;
        off_t place = (off_t)(index * CHUNK_BYTES + offsetof(Chunk, count));
        if (pread(spool->fd, &count, sizeof count, place) <= 0 || count == 0) continue;
        count = chunk->count;
        if (count > CHUNK_EVENTS || chunk->origin.serial > streams.highestSerial) continue;
        Stream *stream = &streams.bySerial[chunk->origin.serial];
        /* The stream's previous chunk was only part full when we read it, and a running process has
         * filled it since. Taking this chunk would leave a gap in the events. */
        if (stream->eventCount % CHUNK_EVENTS) continue;
        stream->origin = chunk->origin;
        stream->chunks = grown(stream->chunks, stream->chunkCount, sizeof(const Chunk *));
        stream->chunks[stream->chunkCount++] = chunk;
        stream->eventCount += count;
        stream->cutBy = chunk->cutBy;
    }
    findHeirs(&streams);
    return streams;
}

void streamsFree(Streams *streams) {
    for (uint32_t serial = 0; serial <= streams->highestSerial; serial++) {
        free(streams->bySerial[serial].chunks);
        free(streams->bySerial[serial].heirs);
        free(streams->bySerial[serial].inherited);
    }
    free(streams->bySerial);
}

void spoolRelease(const Spool *spool, const Stream *stream) {
    for (size_t i = 0; i < stream->chunkCount; i++)
        fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (const char *)stream->chunks[i] - (const char *)spool->header, CHUNK_BYTES);
}
