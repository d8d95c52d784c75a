/* From a file to a trace that is known to replay. */
#include "message.h"
#include "steps.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

Trace *traceLoadText(const char *text, size_t length, TraceMessage *error) {
    error->text[0] = '\0';
    Trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        traceSay(error, 0, "out of memory");
    else if (traceRead(trace, text, length, error) && traceRehearse(trace, error))
        return trace;
    traceFree(trace);
    return NULL;
}

static Trace *loadDescriptor(int fd, TraceMessage *error) {
    struct stat file;
    if (fstat(fd, &file) != 0) {
        traceSay(error, 0, "%s", strerror(errno));
    } else if (S_ISDIR(file.st_mode)) {
        traceSay(error, 0, "this is a directory: name one of the trace files in it");
    } else if (!S_ISREG(file.st_mode)) {
        traceSay(error, 0, "this is a pipe or a device: save the trace to a file first");
    } else if (file.st_size > UINT32_MAX) {
        traceSay(error, 0, "the trace is 4 GiB or larger: shorten it with head -n");
    } else if (file.st_size == 0) {
        return traceLoadText("", 0, error); /* mmap refuses a length of 0. */
    } else {
        size_t length = (size_t)file.st_size;
        void *text = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
        if (text != MAP_FAILED) {
            Trace *trace = traceLoadText(text, length, error);
            munmap(text, length);
            return trace;
        }
        traceSay(error, 0, "%s", strerror(errno));
    }
    return NULL;
}

Trace *traceLoad(const char *path, TraceMessage *error) {
    error->text[0] = '\0';
    /* Without O_NONBLOCK, opening a named pipe waits for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        traceSay(error, 0, "%s", strerror(errno));
        return NULL;
    }
    Trace *trace = loadDescriptor(fd, error);
    close(fd);
    return trace;
}

const TraceSummary *traceSummary(const Trace *trace) {
    return &trace->summary;
}

void traceFree(Trace *trace) {
    if (trace) free(trace->steps);
    free(trace);
}
