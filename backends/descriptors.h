/* The rules for every descriptor that the library opens:
 * - It is never 0, 1 or 2. A daemon closes those three, and may later write to them or dup2 over
 *   them.
 * - A forked child may close it, and open something else under its number. That is left alone. */
#ifndef AETIMERS_DESCRIPTORS_H
#define AETIMERS_DESCRIPTORS_H

#include "feature_macros.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Takes the result of a call that opens a descriptor. If that is 0, 1 or 2, moves the file to a
 * descriptor of 3 or above, which is closed on exec. Returns the descriptor to use. If the call or
 * the move failed, returns -1 with errno set, and leaves nothing open. */
static inline int aeMoveAboveStderr(int fd) {
    if (fd < 0 || fd > STDERR_FILENO) return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    /* EINVAL says that the process may have no descriptor as high as 3. */
    int savedErrno = moved < 0 && errno == EINVAL ? EMFILE : errno;
    close(fd);
    errno = savedErrno;
    return moved;
}

/* Tells files, pipes and sockets apart. Linux gives one inode to all epoll instances, eventfds
 * and their like, so epoll.c marks its own instead. */
typedef struct aeFileIdentity {
    dev_t device;
    ino_t inode;
} aeFileIdentity;

/* All zero if the system does not say. Keeps errno. */
static inline aeFileIdentity aeIdentifyFile(int fd) {
    int savedErrno = errno;
    struct stat status;
    aeFileIdentity identity = {0, 0};
    if (fstat(fd, &status) == 0) identity = (aeFileIdentity){status.st_dev, status.st_ino};
    errno = savedErrno;
    return identity;
}

/* Whether the descriptor is open, and still to the file that it was identified with. */
static inline bool aeIsStillOpen(int fd, aeFileIdentity identity) {
    if (fd < 0 || fcntl(fd, F_GETFD) < 0) return false;
    aeFileIdentity now = aeIdentifyFile(fd);
    return now.device == identity.device && now.inode == identity.inode;
}

#endif
