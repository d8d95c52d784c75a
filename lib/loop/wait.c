/* Waiting for one descriptor, without a loop. */
#include "feature_macros.h"

#include "ae.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

int aeWait(int fd, int mask, long long milliseconds) {
    struct pollfd watched = {.fd = fd};
    if (mask & AE_READABLE) watched.events |= POLLIN;
    if (mask & AE_WRITABLE) watched.events |= POLLOUT;

    /* poll takes an int, so a longer wait is made of several. */
    int count = 0;
    for (; count == 0 && milliseconds > INT_MAX; milliseconds -= INT_MAX)
        count = poll(&watched, 1, INT_MAX);
    if (count == 0) count = poll(&watched, 1, milliseconds < 0 ? -1 : (int)milliseconds);
    if (count <= 0) return count;

    if (watched.revents & POLLNVAL) {
        errno = EBADF;
        return AE_ERR;
    }
    return (watched.revents & POLLIN ? AE_READABLE : 0) |
           (watched.revents & (POLLOUT | POLLERR | POLLHUP) ? AE_WRITABLE : 0);
}
