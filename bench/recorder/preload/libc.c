/* Takes the place of a few functions of the C library, to learn of what no other call shows. */

/* With these, the headers rename those functions, or define them inline. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "hooks.h"
#include "log.h"
#include "warn.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))
#define NEXT(name) ((__typeof__(&(name)))nextFunction(&next.name, #name))

static struct {
    _Atomic AnyFunction clock_getres, epoll_pwait, epoll_wait, open, open64, poll, select;
} next;

static AnyFunction nextFunction(_Atomic AnyFunction *cache, const char *name) {
    if (!*cache) *cache = (AnyFunction)(uintptr_t)dlsym(RTLD_NEXT, name);
    return *cache;
}

/* dlsym clears dlerror, and is not for a signal handler. So it is called before main. */
__attribute__((constructor)) static void findFunctions(void) {
    (void)NEXT(clock_getres), (void)NEXT(epoll_pwait), (void)NEXT(epoll_wait);
    (void)NEXT(open), (void)NEXT(open64), (void)NEXT(poll), (void)NEXT(select);
}

static void seePoll(const void *caller, int epollFd) {
    if (epollFd >= 0) {
        logPoll();
        libuvSeesPoll(epollFd);
    }
    if (noticePoll(caller)) libeventSeesPoll();
}

EXPORTED int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout) {
    seePoll(__builtin_return_address(0), epfd);
    return NEXT(epoll_wait)(epfd, events, maxevents, timeout);
}

EXPORTED int epoll_pwait(int epfd, struct epoll_event *events, int maxevents, int timeout,
                         const sigset_t *ss) {
    seePoll(__builtin_return_address(0), epfd);
    return NEXT(epoll_pwait)(epfd, events, maxevents, timeout, ss);
}

EXPORTED int poll(struct pollfd *fds, nfds_t nfds, int timeout) {
    seePoll(__builtin_return_address(0), -1);
    return NEXT(poll)(fds, nfds, timeout);
}

EXPORTED int select(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
                    struct timeval *timeout) {
    seePoll(__builtin_return_address(0), -1);
    return NEXT(select)(nfds, readfds, writefds, exceptfds, timeout);
}

EXPORTED int clock_getres(clockid_t clock_id, struct timespec *res) {
    if (clock_id == CLOCK_MONOTONIC) asyncioSeesClockQuery(__builtin_return_address(0));
    return NEXT(clock_getres)(clock_id, res);
}

/* A loop on aetimers writes its own trace, and runs on in silence if it cannot open the file. */
static int openAndWatch(__typeof__(&open) realOpen, const char *file, int flags, va_list rest) {
    bool hasMode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    int fd = realOpen(file, flags, hasMode ? va_arg(rest, mode_t) : 0);
    if (fd < 0 && (errno == EEXIST || errno == EINTR || errno == EFAULT)) return fd;
    if (!strstr(file, "/" WORK_FOLDER_PREFIX) || !strstr(file, "/trace-")) return fd;
    accountForProcess();
    if (fd < 0)
        warn("a loop on aetimers cannot start its trace: %s%s", strerror(errno),
             errno == ENOENT ? ", as happens after chroot" : "");
    return fd;
}

#define WATCH_OPENING(name)                                                                        \
    EXPORTED int name(const char *file, int oflag, ...) {                                          \
        va_list rest;                                                                              \
        va_start(rest, oflag);                                                                     \
        int fd = openAndWatch(NEXT(name), file, oflag, rest);                                      \
        va_end(rest);                                                                              \
        return fd;                                                                                 \
    }
WATCH_OPENING(open)
WATCH_OPENING(open64)
