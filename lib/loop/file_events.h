/* The table of file events, and the list of ready descriptors. */
#ifndef AETIMERS_FILE_EVENTS_H
#define AETIMERS_FILE_EVENTS_H

#include "allocation.h"
#include "poller.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct aeFileEvent {
    int mask;
    aeFileProc *onReadable;
    aeFileProc *onWritable;
    void *data;
} aeFileEvent;

enum { AE_NO_SHORTCUT = -1 };

typedef struct aeFiles {
    aePoller *poller;
    aeFileEvent *table; /* Indexed by descriptor. */
    int setsize;
    int registered; /* Descriptors whose mask is not AE_NONE. */
    /* The ready mask whose handler is called directly: AE_READABLE, or AE_NO_SHORTCUT while there
     * is an observer. So the usual case needs no test for one. */
    int shortcutMask;

    /* The descriptors that the last poll found ready. It never shrinks, because a handler may
     * resize the set while the list is being walked. */
    aeReadyEvent *ready;
    int readyCapacity;
    unsigned long long readyVersion; /* Rises whenever a poll rewrites the list. */

    pid_t pollerOwner;     /* The process that opened the poller. */
    bool kernelKnowsOwner; /* See recordPollerOwner. */
    bool pollerIsLentOut;  /* aeGetPollerFd has given out its descriptor. */
} aeFiles;

/* NULL for a descriptor outside the set. */
static inline aeFileEvent *aeFileEventOf(aeFiles *files, int fd) {
    return (unsigned)fd < (unsigned)files->setsize ? &files->table[fd] : NULL;
}

/* Creates a poller that allocates from `memory`. */
aePoller *aeOpenPoller(aeMemory *memory, int setsize);

bool aeFilesInit(aeFiles *files, aeMemory *memory, int setsize);
void aeFilesDestroy(aeFiles *files, aeMemory *memory);

/* Whether another process opened the poller, and this one has it through a fork. */
bool aeFilesPollerIsInherited(const aeFiles *files);
/* Moves every registration to a new poller, and closes the old one with no change to what it
 * watches. A failure changes nothing. */
int aeFilesReplacePoller(aeFiles *files, aeMemory *memory);
/* Takes a descriptor out of the table, and does not tell the poller. */
void aeFilesForget(aeFiles *files, int fd);

#endif
