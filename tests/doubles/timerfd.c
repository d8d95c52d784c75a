/* Follows timerfd_create(2), for a timer of CLOCK_MONOTONIC that is set for one delay. */
#include "injection.h"
#include "timerfd_double.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>

enum { DISARMED = 0, NS_PER_SECOND = 1000000000 };

static const long long *clockNs; /* NULL unless it is simulated. */
static ino_t inode;
static int lastFd = -1;
static long long expiryNs;

void simulateTimerfd(const long long *nowNs) {
    clockNs = nowNs;
    lastFd = -1;
    expiryNs = DISARMED;
}

int lastTimerfd(void) {
    return lastFd;
}

static ino_t inodeOf(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

int doubleTimerfdCreate(int clock, int flags) {
    if (failWith(injectedError(CALL_OPEN_ALARM))) return -1;
    if (!clockNs) return timerfd_create(clock, flags);
    if (clock != CLOCK_MONOTONIC) return failWith(EINVAL);
    int fd = eventfd(0, flags & TFD_CLOEXEC ? EFD_CLOEXEC : 0);
    inode = inodeOf(fd);
    return fd;
}

static bool isReadable(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 1;
}

int doubleTimerfdSettime(int fd, int flags, const struct itimerspec *setting,
                         struct itimerspec *old) {
    if (failWith(injectedError(CALL_SET_ALARM))) return -1;
    if (!clockNs) return timerfd_settime(fd, flags, setting, old);
    if (inodeOf(fd) != inode) return failWith(inodeOf(fd) ? EINVAL : EBADF);
    struct timespec time = setting->it_value;
    if (flags != 0 || time.tv_sec < 0 || time.tv_nsec < 0 || time.tv_nsec >= NS_PER_SECOND)
        return failWith(EINVAL);
    /* A setting discards an expiry that has not been read. */
    eventfd_t expiries;
    if (isReadable(fd)) eventfd_read(fd, &expiries);
    lastFd = fd;
    long long delayNs = (long long)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
    expiryNs = delayNs ? *clockNs + delayNs : DISARMED;
    return 0;
}

bool timerfdEndsSleep(int epollFd, long long *nowNs, long long limitNs) {
    long long timeNs = expiryNs > *nowNs ? expiryNs : *nowNs;
    if (expiryNs == DISARMED || timeNs > limitNs) return false;
    expiryNs = DISARMED;
    /* It may have been closed, or have left the set. */
    if (inodeOf(lastFd) != inode || eventfd_write(lastFd, 1) != 0 || !isReadable(epollFd))
        return false;
    *nowNs = timeNs;
    return true;
}
