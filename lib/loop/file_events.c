/* File events: registering descriptors, resizing the set, and running their handlers. */
#include "feature_macros.h"

#include "dispatch.h"
#include "loop.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { DIRECTIONS = AE_READABLE | AE_WRITABLE };

_Static_assert(AE_READABLE == AE_POLLER_READ && AE_WRITABLE == AE_POLLER_WRITE,
               "the loop passes its masks to the poller unchanged");

static void *allocateForPoller(void *memory, size_t count, size_t size) {
    return aeAllocate(memory, count, size);
}

static void releaseForPoller(void *memory, void *block, size_t count, size_t size) {
    aeRelease(memory, block, count, size);
}

aePoller *aeOpenPoller(aeMemory *memory, int setsize) {
    return aePollerCreate((aePollerHost){allocateForPoller, releaseForPoller, memory}, setsize);
}

/* A process id alone can mislead: a descendant may get the same one, after the owner has ended or
 * in another namespace. epoll.c tells Linux the poller's owner. Linux remembers the process itself,
 * and F_GETOWN gives such a descendant 0. */
static void recordPollerOwner(aeFiles *files) {
    files->pollerOwner = getpid();
#ifdef __linux__
    int savedErrno = errno;
    int fd = aePollerDescriptor(files->poller);
    files->kernelKnowsOwner = fd >= 0 && fcntl(fd, F_GETOWN) == files->pollerOwner;
    errno = savedErrno;
#endif
}

bool aeFilesPollerIsInherited(const aeFiles *files) {
    if (files->pollerOwner != getpid()) return true;
    return files->kernelKnowsOwner && fcntl(aePollerDescriptor(files->poller), F_GETOWN) == 0;
}

bool aeFilesInit(aeFiles *files, aeMemory *memory, int setsize) {
    files->setsize = files->readyCapacity = setsize;
    files->shortcutMask = AE_READABLE;
    files->table = aeAllocate(memory, (size_t)setsize, sizeof(aeFileEvent));
    files->ready = aeAllocate(memory, (size_t)setsize, sizeof(aeReadyEvent));
    if (files->table && files->ready) files->poller = aeOpenPoller(memory, setsize);
    if (files->poller) recordPollerOwner(files);
    return files->poller != NULL;
}

void aeFilesDestroy(aeFiles *files, aeMemory *memory) {
    if (files->poller) aePollerDelete(files->poller);
    aeRelease(memory, files->table, (size_t)files->setsize, sizeof(aeFileEvent));
    aeRelease(memory, files->ready, (size_t)files->readyCapacity, sizeof(aeReadyEvent));
}

int aeFilesReplacePoller(aeFiles *files, aeMemory *memory) {
    aePoller *poller = aeOpenPoller(memory, files->setsize);
    if (!poller) return AE_ERR;
    for (int fd = 0; fd < files->setsize; fd++) {
        int directions = files->table[fd].mask & DIRECTIONS;
        if (directions && aePollerAdd(poller, fd, AE_NONE, directions) != 0) {
            aePollerDelete(poller);
            return AE_ERR;
        }
    }
    aePollerDelete(files->poller);
    files->poller = poller;
    recordPollerOwner(files);
    return AE_OK;
}

int aeGetPollerFd(aeEventLoop *loop) {
    int fd = aePollerDescriptor(loop->files.poller);
    if (fd < 0) return AE_ERR;
    /* An alarm would make the descriptor readable with nothing ready. */
    aeAlarmClose(&loop->alarm, loop->files.poller);
    loop->files.pollerIsLentOut = true;
    return fd;
}

static void setMask(aeFiles *files, aeFileEvent *event, int mask) {
    files->registered += (mask != AE_NONE) - (event->mask != AE_NONE);
    event->mask = mask;
}

int aeCreateFileEvent(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data) {
    aeFiles *files = &loop->files;
    aeFileEvent *event = aeFileEventOf(files, fd);
    if (!event) return aeFail(ERANGE);
    if (mask & DIRECTIONS) {
        if (!proc) return aeFail(EINVAL);
        if (aePollerAdd(files->poller, fd, event->mask & DIRECTIONS, mask & DIRECTIONS) != 0)
            return AE_ERR;
    }
    setMask(files, event, event->mask | mask);
    if (mask & AE_READABLE) event->onReadable = proc;
    if (mask & AE_WRITABLE) event->onWritable = proc;
    event->data = data;
    return AE_OK;
}

void aeDeleteFileEvent(aeEventLoop *loop, int fd, int mask) {
    aeFiles *files = &loop->files;
    aeFileEvent *event = aeFileEventOf(files, fd);
    if (!event) return;
    if (mask & AE_WRITABLE) mask |= AE_BARRIER;
    int watched = event->mask & DIRECTIONS;
    if (watched & mask) aePollerRemove(files->poller, fd, watched, watched & mask);
    setMask(files, event, event->mask & ~mask);
}

void aeFilesForget(aeFiles *files, int fd) {
    aeFileEvent *event = aeFileEventOf(files, fd);
    if (event) setMask(files, event, AE_NONE);
}

int aeGetFileEvents(aeEventLoop *loop, int fd) {
    const aeFileEvent *event = aeFileEventOf(&loop->files, fd);
    return event ? event->mask : AE_NONE;
}

void *aeGetFileClientData(aeEventLoop *loop, int fd) {
    const aeFileEvent *event = aeFileEventOf(&loop->files, fd);
    return event && event->mask != AE_NONE ? event->data : NULL;
}

int aeGetSetSize(aeEventLoop *loop) {
    return loop->files.setsize;
}

/* Copies what fits of one array into another, and releases the first. */
static void *moveArray(aeMemory *memory, void *from, int fromCount, void *to, int toCount,
                       size_t size) {
    memcpy(to, from, (size_t)(toCount < fromCount ? toCount : fromCount) * size);
    aeRelease(memory, from, (size_t)fromCount, size);
    return to;
}

__attribute__((cold)) static int resize(aeEventLoop *loop, int setsize) {
    aeFiles *files = &loop->files;
    aeMemory *memory = &loop->memory;
    if (setsize < 1) return aeFail(EINVAL);
    for (int fd = setsize; fd < files->setsize; fd++)
        if (files->table[fd].mask != AE_NONE) return aeFail(ERANGE);

    int capacity = setsize > files->readyCapacity ? setsize : files->readyCapacity;
    aeFileEvent *table = aeAllocate(memory, (size_t)setsize, sizeof *table);
    aeReadyEvent *ready = aeAllocate(memory, (size_t)capacity, sizeof *ready);
    if (!table || !ready || aePollerResize(files->poller, setsize) != 0) {
        aeRelease(memory, table, (size_t)setsize, sizeof *table);
        aeRelease(memory, ready, (size_t)capacity, sizeof *ready);
        return AE_ERR;
    }
    files->table = moveArray(memory, files->table, files->setsize, table, setsize, sizeof *table);
    files->ready =
        moveArray(memory, files->ready, files->readyCapacity, ready, capacity, sizeof *ready);
    files->setsize = setsize;
    files->readyCapacity = capacity;
    return AE_OK;
}

__attribute__((noinline)) int aeResizeSetSize(aeEventLoop *loop, int setsize) {
    return setsize == loop->files.setsize ? AE_OK : resize(loop, setsize);
}

__attribute__((noinline)) void aeRunBothHandlers(aeEventLoop *loop, aeReadyEvent ready) {
    const aeFileEvent *event = aeFileEventOf(&loop->files, ready.fd);
    int first = event && event->mask & AE_BARRIER ? AE_WRITABLE : AE_READABLE;
    bool ran = aeRunHandler(loop, ready, first, false, true);
    aeRunHandler(loop, ready, first ^ DIRECTIONS, ran, true);
}
