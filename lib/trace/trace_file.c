/* Makes a trace's file and writes to it, through full disks, size limits, forks and closefrom. */
#include "trace_file.h"

#include "descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100 };

/* ---- Whose file it is ---- */

bool aeTraceFileIsInherited(const aeTraceFile *file) {
    return getpid() != file->owner;
}

/* A new file may get the inode of a trace that was deleted, so the size must match too. Only a
 * forked child cannot know the size, since its parent goes on writing. */
static bool isItsFile(const aeTraceFile *file, const struct stat *found) {
    return found->st_dev == file->device && found->st_ino == file->inode &&
           (found->st_size == file->bytes || aeTraceFileIsInherited(file));
}

/* The program may have closed the descriptor and opened something else under its number, even the
 * trace itself. So ask before every use. */
static bool holdsItsFile(const aeTraceFile *file) {
    struct stat found;
    if (fstat(file->fd, &found) == 0 && isItsFile(file, &found) &&
        (fcntl(file->fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND))
        return true;
    errno = EBADF;
    return false;
}

/* ---- Writing ---- */

/* Writing past RLIMIT_FSIZE raises SIGXFSZ, which kills by default, so stop short of it. The
 * limit may change while the program runs. */
static size_t bytesAllowed(const aeTraceFile *file, size_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return wanted;
    rlim_t used = (rlim_t)file->bytes;
    rlim_t room = limit.rlim_cur > used ? limit.rlim_cur - used : 0;
    return room < (rlim_t)wanted ? (size_t)room : wanted;
}

static bool writeAll(aeTraceFile *file, const char *text, size_t count) {
    if (!holdsItsFile(file)) return false;
    for (size_t done = 0; done < count;) {
        size_t allowed = bytesAllowed(file, count - done);
        ssize_t written = allowed ? write(file->fd, text + done, allowed) : 0;
        if (written < 0 && errno == EINTR) continue;
        if (written == 0) errno = allowed ? EIO : EFBIG;
        if (written <= 0) return false;
        done += (size_t)written;
        file->bytes += written;
        file->lastByte = text[done - 1];
    }
    return true;
}

bool aeTraceFileShorten(aeTraceFile *file, long long bytes) {
    if (!holdsItsFile(file) || ftruncate(file->fd, (off_t)bytes) != 0) return false;
    file->bytes = bytes;
    return true;
}

/* Taking a byte away needs no room on the disk, and a last row is read without its line end. */
static void markAsCut(aeTraceFile *file) {
    if (file->lastByte != '\n' || aeTraceFileIsInherited(file)) return;
    int savedErrno = errno;
    struct stat found;
    if (!aeTraceFileShorten(file, file->bytes - 1) && stat(file->path, &found) == 0 &&
        isItsFile(file, &found))
        file->bytes -= truncate(file->path, (off_t)file->bytes - 1) == 0;
    errno = savedErrno;
}

/* ---- Opening ---- */

static void discard(aeTraceFile *file) {
    int savedErrno = errno;
    if (!file->wasThereBefore)
        unlink(file->path);
    else if (file->bytes > 0)
        aeTraceFileShorten(file, 0);
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
    errno = savedErrno;
}

static bool openPath(aeTraceFile *file, bool isNew) {
    file->owner = getpid();
    file->wasThereBefore = !isNew;
    file->bytes = 0;
    file->lastByte = '\0';
    int creation = isNew ? O_CREAT | O_EXCL : O_NOFOLLOW;
    file->fd = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC | creation, 0666);
    if (file->fd < 0) return false;
    file->fd = aeMoveAboveStderr(file->fd);
    struct stat opened;
    if (file->fd < 0 || fstat(file->fd, &opened) != 0) {
        discard(file);
        return false;
    }
    file->device = opened.st_dev;
    file->inode = opened.st_ino;
    return true;
}

/* Names sort by the time of creation. O_EXCL settles a tie between threads. */
static bool createInFolder(aeTraceFile *file) {
    struct timespec wall = {0, 0};
    (void)clock_gettime(CLOCK_REALTIME, &wall);
    size_t room = PATH_MAX - file->folderLength;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        int length = snprintf(file->path + file->folderLength, room, "/trace-%lld-%09ld-%ld.csv",
                              (long long)wall.tv_sec, (long)wall.tv_nsec + attempt, (long)getpid());
        if (length < 0 || (size_t)length >= room) {
            errno = ENAMETOOLONG;
            return false;
        }
        if (openPath(file, true)) return true;
        if (errno != EEXIST && errno != EINTR) return false;
    }
    return false;
}

static bool setAbsolutePath(aeTraceFile *file, const char *path) {
    file->path[0] = '\0';
    if (path[0] && path[0] != '/' && !getcwd(file->path, PATH_MAX)) return false;
    size_t used = strlen(file->path);
    int length = snprintf(file->path + used, PATH_MAX - used, "%s%s", used > 1 ? "/" : "", path);
    if (length > 0 && (size_t)length < PATH_MAX - used) return true;
    errno = length == 0 ? ENOENT : ENAMETOOLONG;
    return false;
}

static bool openPlace(aeTraceFile *file, aeTracePlace place) {
    struct stat found;
    bool exists = stat(file->path, &found) == 0;
    if (place != AE_TRACE_FILE_OR_FOLDER || (exists && S_ISDIR(found.st_mode))) {
        file->folderLength = strlen(file->path);
        return createInFolder(file);
    }
    file->folderLength = (size_t)(strrchr(file->path, '/') - file->path);
    /* An empty file, as mkstemp leaves, has nothing to lose. O_EXCL refuses any other. */
    bool isEmpty = lstat(file->path, &found) == 0 && S_ISREG(found.st_mode) && found.st_size == 0;
    return openPath(file, !isEmpty);
}

bool aeTraceFileOpen(aeTraceFile *file, const char *path, aeTracePlace place, const char *head,
                     size_t count) {
    if (!setAbsolutePath(file, path) || !openPlace(file, place)) return false;
    if (writeAll(file, head, count)) return true;
    if (place == AE_TRACE_IN_FOLDER_IF_POSSIBLE) {
        markAsCut(file);
        aeTraceFileClose(file);
    } else {
        discard(file);
    }
    return false;
}

bool aeTraceFileClose(aeTraceFile *file) {
    bool closed = !holdsItsFile(file) || close(file->fd) == 0;
    file->fd = -1;
    return closed;
}

/* ---- Forks ---- */

static bool copyFrom(aeTraceFile *file, int source, long long bytes) {
    while (file->bytes < bytes) {
        size_t wanted = sizeof file->copyBuffer;
        if (bytes - file->bytes < (long long)wanted) wanted = (size_t)(bytes - file->bytes);
        ssize_t got = read(source, file->copyBuffer, wanted);
        if (got == 0) errno = EIO;
        if (got <= 0 || !writeAll(file, file->copyBuffer, (size_t)got)) return false;
    }
    return true;
}

/* The timers that a child inherits were armed in rows of its parent's. So its file starts with all
 * that the parent had written before the fork, and its copy of the buffer holds the rest. */
static bool moveToOwnFile(aeTraceFile *file) {
    long long inheritedBytes = file->bytes;
    aeTraceFileClose(file);
    int parentsFile = aeMoveAboveStderr(open(file->path, O_RDONLY | O_CLOEXEC));
    if (parentsFile < 0) return false;
    bool moved = createInFolder(file) && copyFrom(file, parentsFile, inheritedBytes);
    int savedErrno = errno;
    close(parentsFile);
    errno = savedErrno;
    return moved;
}

bool aeTraceFileWrite(aeTraceFile *file, const char *text, size_t count) {
    if ((!aeTraceFileIsInherited(file) || moveToOwnFile(file)) && writeAll(file, text, count))
        return true;
    markAsCut(file);
    return false;
}
