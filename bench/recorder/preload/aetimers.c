/* A loop on aetimers writes its own trace, and runs on in silence if it cannot open the file. So we
 * watch for that call, to tell the user why. */

/* With these, the headers rename open, or define it inline. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "../spool.h"
#include "symbols.h"
#include "warn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

DECLARE_REAL(open64);

/* The library asks for 64-bit offsets, and so calls this and not open. */
HOOK int open64(const char *file, int oflag, ...) {
    va_list arguments;
    va_start(arguments, oflag);
    bool hasMode = oflag & O_CREAT || (oflag & O_TMPFILE) == O_TMPFILE;
    int fd = REAL(open64)(file, oflag, hasMode ? va_arg(arguments, mode_t) : 0);
    va_end(arguments);
    bool isFinalFailure = fd < 0 && errno != EEXIST && errno != EINTR && errno != EFAULT;
    if (isFinalFailure && strstr(file, "/" WORK_FOLDER_PREFIX) && strstr(file, "/trace-"))
        warn("a loop on aetimers cannot start its trace: %s%s", strerror(errno),
             errno == ENOENT ? ", as happens after chroot" : "");
    return fd;
}
