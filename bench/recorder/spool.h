/* The spool is the file through which recorded processes hand their events to bench/record.
 *
 * Each process maps its header when it starts, and keeps no descriptor. So logging an event is a
 * store to memory, and it goes on working after the process has closed its descriptors, changed its
 * user or root directory, or forked. What was stored survives any death of the process.
 *
 * The file is sparse. It is an array of chunks, of which the first holds the SpoolHeader. A stream
 * is the events of one loop in one process; it takes another chunk whenever its last is full. */
#ifndef AETIMERS_RECORDER_SPOOL_H
#define AETIMERS_RECORDER_SPOOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* The spool lies in a hidden folder whose name starts with this. */
#define WORK_FOLDER_PREFIX ".recording-"
/* The environment variable that holds the spool's path, which is $AE_TRACE/spool. */
#define SPOOL_VARIABLE "AE_RECORD_SPOOL"
/* The one that names the abstract Unix socket on which bench/record takes warnings, a datagram of
 * text each. A process can reach it even if it cannot open the spool. */
#define WARNINGS_VARIABLE "AE_RECORD_WARNINGS"
enum { LONGEST_WARNING_BYTES = 1024 };

/* Longer delays, of over 73 years, are cut to this, so that no sum of times overflows. */
#define LONGEST_DELAY_NS (INT64_C(1) << 61)

typedef enum Library { LIBEV, LIBUV, LIBEVENT, ASYNCIO, NODE, LIBRARY_COUNT } Library;

static inline const char *nameOfLibrary(Library library) {
    static const char *const names[LIBRARY_COUNT] = {"libev", "libuv", "libevent", "asyncio",
                                                     "node"};
    return names[library % LIBRARY_COUNT];
}

/* python/asyncio_timers.py has its own copy of some of these numbers: change both together. */
typedef enum EventKind {
    EVENT_NONE = 0,   /* An event that was taken back. */
    EVENT_SEARCH = 1, /* The loop chooses how long to sleep, and polls. */
    EVENT_PHASE = 2,  /* The loop looks for timers that are due. */
    EVENT_ARM = 3,    /* The timer is armed, or moved if it is armed already. */
    EVENT_CANCEL = 4, /* The timer is ended, if it is armed. */
    EVENT_EXPIRE = 5, /* The timer fell due, and its callback runs unless an EVENT_SKIP follows. */
    EVENT_REPEAT = 6, /* The library itself arms the timer that has just expired. */
    EVENT_SKIP = 7,   /* The timer's callback was waiting to run, and now never will. */
    EVENT_ACTIVATE = 8, /* The program queued the callback by hand, so a skip undoes no expiry. */
} EventKind;

typedef struct Event {
    int64_t timeNs; /* The loop's cached time. */
    union {
        int64_t delayNs; /* For EVENT_ARM and EVENT_REPEAT. */
        /* For EVENT_SEARCH: by the library's own count, at least this many timers are armed. */
        int64_t timersHeld;
        /* For EVENT_EXPIRE: this many of the timer's latest events, 2 at most, were only the
         * library's way to fire it, and are taken back. */
        int64_t ownCalls;
    };
    uint64_t timer; /* The timer's address, which never reaches a trace; 0 for a pass. */
    uint32_t kind;
} Event;

typedef struct StreamOrigin {
    uint32_t serial; /* The stream's number, from 1. */
    uint32_t library;
    int32_t pid;
    /* For a loop that was inherited through fork: the parent's stream, and its length then. */
    uint32_t parentSerial;
    uint64_t parentEvents;
} StreamOrigin;

enum { CHUNK_BYTES = 64 * 1024, CHUNK_EVENTS = CHUNK_BYTES / sizeof(Event) - 1 };

typedef struct Chunk {
    StreamOrigin origin;
    _Atomic uint32_t count; /* Raised after the event, and the origin, have been stored. */
    _Atomic int32_t cutBy;  /* If the stream could get no further chunk: the errno, else 0. */
    Event events[CHUNK_EVENTS];
} Chunk;

_Static_assert(sizeof(Chunk) == CHUNK_BYTES, "a chunk is a whole number of pages");

/* Stands in place of an errno when every chunk is taken. */
enum { SPOOL_IS_FULL = -1 };

enum { MOST_STRANGERS = 16, NAME_BYTES = 24 };

typedef struct SpoolHeader {
    /* Set by bench/record. */
    uint64_t chunkCapacity; /* The header's chunk included. */
    uint64_t maxStreamEvents;
    /* Set by the recorded processes. */
    _Atomic uint64_t chunksTaken; /* Passes chunkCapacity once the spool is full. */
    _Atomic uint32_t streams;
    _Atomic uint32_t processes; /* How many have mapped the spool. */
    _Atomic int32_t loopLostBy; /* If a loop could get no first chunk: the errno, else 0. */
    /* Processes that have waited on epoll, but have no recorded loop and gave no warning. */
    struct Stranger {
        _Atomic bool isTaken;
        char name[NAME_BYTES];
    } strangers[MOST_STRANGERS];
} SpoolHeader;

#endif
