/* The file that a trace goes into. A call that returns false has set errno. */
#ifndef AETIMERS_TRACE_FILE_H
#define AETIMERS_TRACE_FILE_H

#include "feature_macros.h"

#include "trace.h"

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct aeTraceFile {
    int fd;
    dev_t device;
    ino_t inode;
    pid_t owner;         /* The process that opened it. A forked child makes its own. */
    bool wasThereBefore; /* It is the program's, and so is never deleted. */
    long long bytes;
    char lastByte;
    char path[PATH_MAX]; /* Absolute, since a daemon changes its directory. */
    size_t folderLength;
    char copyBuffer[4096]; /* Here, and not on a stack that may be small. */
} aeTraceFile;

/* Opens the file, and writes `head`. A failure leaves nothing behind, except that with
 * AE_TRACE_IN_FOLDER_IF_POSSIBLE, where no caller hears of it, a file that was made stays. */
bool aeTraceFileOpen(aeTraceFile *file, const char *path, aeTracePlace place, const char *head,
                     size_t count);
/* After a failure the file holds all that fitted, and its last line has no line end. That tells it
 * from the trace of a program which ended without closing it. Write no more to it. */
bool aeTraceFileWrite(aeTraceFile *file, const char *text, size_t count);
bool aeTraceFileShorten(aeTraceFile *file, long long bytes);
/* Whether this is a forked child that has not written yet. */
bool aeTraceFileIsInherited(const aeTraceFile *file);
bool aeTraceFileClose(aeTraceFile *file);

#endif
