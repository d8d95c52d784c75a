#include "warn.h"
#include "log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_un recorder = {.sun_family = AF_UNIX};
static socklen_t recorderLength;

/* Runs before main, which may clear the environment. An abstract name starts with a zero byte. */
__attribute__((constructor)) static void findRecorder(void) {
    const char *name = secure_getenv(WARNINGS_VARIABLE);
    int length =
        snprintf(recorder.sun_path + 1, sizeof recorder.sun_path - 1, "%s", name ? name : "");
    recorderLength = (socklen_t)(sizeof recorder.sun_family + 1 + (size_t)length);
}

void warn(const char *format, ...) {
    int savedErrno = errno;
    char text[LONGEST_WARNING_BYTES];
    int start = snprintf(text, sizeof text, "%.40s: ", program_invocation_short_name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + start, sizeof text - (size_t)start, format, arguments);
    va_end(arguments);

    accountForProcess();
    if (!recorderLength) findRecorder();
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    /* EAGAIN means that many warnings are waiting already. From another network namespace the
     * socket cannot be reached, which leaves the program's own stderr. */
    if (sendto(fd, text, strlen(text), 0, (struct sockaddr *)&recorder, recorderLength) < 0 &&
        errno != EAGAIN)
        dprintf(STDERR_FILENO, "bench/record: warning: %s\n", text);
    if (fd >= 0) close(fd);
    errno = savedErrno;
}
