/* Waking a loop from outside its thread: a pipe, watched by an ordinary file event.
 *
 * The wake-up itself is `state`, and a byte in the pipe only makes the loop look at it. That
 * matters after a fork, when two processes share the pipe but each has its own `state`. A child
 * must write the byte, since it may be the one that runs the loop now, as a daemon does. If the
 * parent reads the byte instead, it finds no wake-up of its own, and runs nothing. */
#include "feature_macros.h"

#include "descriptors.h"
#include "fork.h"
#include "loop.h"
#include "waker.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

_Static_assert(ATOMIC_INT_LOCK_FREE == 2, "aeWake must be safe in a signal handler");

enum { READ_END, WRITE_END };

enum {
    IDLE,        /* There has been no aeWake since `proc` last started. */
    WOKEN,       /* There has been one. It wrote a byte, so that later ones need not. */
    WOKEN_UNTOLD /* There has been one, but writing its byte to the pipe failed. */
};

struct aeWaker {
    aeEventLoop *loop;
    aeWakeProc *proc;
    void *data;
    int ends[2];
    aeFileIdentity identities[2]; /* Of the ends. */
    atomic_int state;
};

static void closePipe(const int ends[2]) {
    int savedErrno = errno;
    if (ends[READ_END] >= 0) close(ends[READ_END]);
    if (ends[WRITE_END] >= 0) close(ends[WRITE_END]);
    errno = savedErrno;
}

static int openPipe(int ends[2]) {
#ifdef __APPLE__
    if (pipe(ends) != 0) return -1;
    for (int end = 0; end < 2; end++) {
        /* Neither call has a way to fail on a descriptor that is open. */
        (void)fcntl(ends[end], F_SETFD, FD_CLOEXEC);
        (void)fcntl(ends[end], F_SETFL, O_NONBLOCK);
    }
#else
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return -1;
#endif
    ends[READ_END] = aeMoveAboveStderr(ends[READ_END]);
    ends[WRITE_END] = aeMoveAboveStderr(ends[WRITE_END]);
    if (ends[READ_END] >= 0 && ends[WRITE_END] >= 0) return 0;
    closePipe(ends);
    return -1;
}

static void onReadable(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(mask);
    aeWaker *waker = data;
    char bytes[256]; /* One is ours, and each forked child may have added one. */
    /* An empty pipe means that the readiness was stale. After any other error the byte is still
     * there for the next pass. */
    if (read(fd, bytes, sizeof bytes) <= 0) return;
    /* An exchange, not a store, so that `proc` sees what each caller wrote before its aeWake. */
    if (atomic_exchange(&waker->state, IDLE) == IDLE) return;
    if (waker->proc)
        waker->proc(loop, waker->data);
    else
        aeStop(loop);
}

aeWaker *aeCreateWaker(aeEventLoop *loop, aeWakeProc *proc, void *data) {
    aeWaker *waker = aeAllocate(&loop->memory, 1, sizeof *waker);
    if (waker && openPipe(waker->ends) == 0) {
        waker->identities[READ_END] = aeIdentifyFile(waker->ends[READ_END]);
        waker->identities[WRITE_END] = aeIdentifyFile(waker->ends[WRITE_END]);
        waker->loop = loop;
        waker->proc = proc;
        waker->data = data;
        atomic_init(&waker->state, IDLE);
        if (aeCreateFileEvent(loop, waker->ends[READ_END], AE_READABLE, onReadable, waker) == AE_OK)
            return waker;
        closePipe(waker->ends);
    }
    aeRelease(&loop->memory, waker, 1, sizeof *waker);
    return NULL;
}

static void writeByte(aeWaker *waker) {
    int savedErrno = errno;
    ssize_t written;
    do
        written = write(waker->ends[WRITE_END], "", 1);
    while (written < 0 && errno == EINTR);
    /* If children have filled the pipe, their bytes will serve. After any other refusal, the next
     * aeWake tries again. */
    int expected = WOKEN;
    if (written != 1) atomic_compare_exchange_strong(&waker->state, &expected, WOKEN_UNTOLD);
    errno = savedErrno;
}

void aeWake(aeWaker *waker) {
    if (atomic_exchange(&waker->state, WOKEN) != WOKEN) writeByte(waker);
}

/* Inlining it would only add code: its time goes on system calls. */
__attribute__((noinline)) static bool endIsOpen(const aeWaker *waker, int end) {
    return aeIsStillOpen(waker->ends[end], waker->identities[end]);
}

static void closeEnd(aeWaker *waker, int end) {
    int savedErrno = errno;
    if (endIsOpen(waker, end)) close(waker->ends[end]);
    waker->ends[end] = -1;
    errno = savedErrno;
}

static void destroyWaker(aeWaker *waker) {
    closeEnd(waker, READ_END);
    closeEnd(waker, WRITE_END);
    aeRelease(&waker->loop->memory, waker, 1, sizeof *waker);
}

/* The waker whose read end is `fd`, if that is registered with this handler. */
static aeWaker *wakerAt(const aeEventLoop *loop, int fd, aeFileProc *handler) {
    if (fd >= loop->files.setsize) return NULL;
    const aeFileEvent *event = &loop->files.table[fd];
    return event->mask & AE_READABLE && event->onReadable == handler ? event->data : NULL;
}

/* A child that runs a pass on the inherited poller has taken the loop over, and may change it. */
static void finishDeleting(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(mask);
    aeDeleteFileEvent(loop, fd, AE_READABLE | AE_WRITABLE);
    destroyWaker(data);
}

void aeDeleteWaker(aeWaker *waker) {
    if (!waker) return;
    aeEventLoop *loop = waker->loop;
    int fd = waker->ends[READ_END];
    if (!wakerAt(loop, fd, onReadable)) {
        destroyWaker(waker);
    } else if (aeSecureOwnPoller(loop)) {
        finishDeleting(loop, fd, waker, AE_NONE);
    } else {
        /* The parent may still need the registration. But if this child carries on, the poller
         * will go on reporting the pipe, and only an open read end can stop that. So keep it. */
        loop->files.table[fd].onReadable = finishDeleting;
        closeEnd(waker, WRITE_END);
    }
}

void aeDiscardDeletedWakers(aeEventLoop *loop) {
    for (int fd = 0; fd < loop->files.setsize; fd++) {
        aeWaker *waker = wakerAt(loop, fd, finishDeleting);
        if (!waker) continue;
        aeFilesForget(&loop->files, fd);
        destroyWaker(waker);
    }
}

bool aeAnyWakerWasClosed(aeEventLoop *loop) {
    for (int fd = 0; fd < loop->files.setsize; fd++) {
        const aeWaker *waker = wakerAt(loop, fd, onReadable);
        if (waker && !(endIsOpen(waker, READ_END) && endIsOpen(waker, WRITE_END))) return true;
    }
    return false;
}

static bool replaceEnd(aeWaker *waker, int end, const int fresh[2]) {
    if (dup2(fresh[end], waker->ends[end]) < 0) return false;
    waker->identities[end] = aeIdentifyFile(waker->ends[end]);
    return fcntl(waker->ends[end], F_SETFD, FD_CLOEXEC) >= 0;
}

/* Puts a new pipe under the waker's descriptor numbers. As the numbers stay, a signal handler may
 * call aeWake at any point of this. The write end goes first: the other way round, that call could
 * write to a pipe with no reader, and raise SIGPIPE. */
static int replacePipe(aeWaker *waker) {
    int fresh[2];
    if (openPipe(fresh) != 0) return AE_ERR;
    bool replaced = replaceEnd(waker, WRITE_END, fresh) && replaceEnd(waker, READ_END, fresh);
    closePipe(fresh);
    if (!replaced) return AE_ERR;
    /* The byte of a wake-up that is still to be delivered has stayed in the old pipe. */
    if (atomic_load(&waker->state) != IDLE) writeByte(waker);
    return AE_OK;
}

__attribute__((cold)) int aeReplaceWakerPipes(aeEventLoop *loop) {
    for (int fd = 0; fd < loop->files.setsize; fd++) {
        aeWaker *waker = wakerAt(loop, fd, onReadable);
        if (waker && replacePipe(waker) != AE_OK) return AE_ERR;
    }
    return AE_OK;
}
