/* The words of the trace format, which docs/traces.md describes. Every writer of traces in C takes
 * them from here, so this file depends on nothing. */
#ifndef AETIMERS_TRACE_FORMAT_H
#define AETIMERS_TRACE_FORMAT_H

/* The first two lines, without their line ends. The event comes last, so that a row which was cut
 * short never passes for a whole one. */
#define AE_TRACE_FORMAT_LINE "# aetimers trace format 1"
#define AE_TRACE_HEADER "time_ns,id,delay_ns,event"

/* The most that a reader accepts. */
#define AE_TRACE_MOST_LINES 50000000LL
#define AE_TRACE_MOST_BYTES (4LL << 30)

/* A spreadsheet rounds a number to 15 digits, but leaves text alone. So a writer makes text of
 * every id, with a prefix, and of a time that has more digits, with a suffix. */
#define AE_TRACE_ID_PREFIX "t"
#define AE_TRACE_LONG_TIME_FROM 1000000000000000LL
#define AE_TRACE_LONG_TIME_SUFFIX "ns"

/* X(constant, name, whether it takes an id, whether it takes a delay), one to a line. */
#define AE_TRACE_EVENTS(X)                                                                         \
    X(AE_TRACE_CREATE, "create", 1, 1)                                                             \
    X(AE_TRACE_RESET, "reset", 1, 1)                                                               \
    X(AE_TRACE_DELETE, "delete", 1, 0)                                                             \
    X(AE_TRACE_SEARCH, "search", 0, 0)                                                             \
    X(AE_TRACE_PHASE, "phase", 0, 0)                                                               \
    X(AE_TRACE_PASS, "pass", 0, 0)                                                                 \
    X(AE_TRACE_FIRE, "fire", 1, 0)                                                                 \
    X(AE_TRACE_REARM, "rearm", 1, 1)                                                               \
    X(AE_TRACE_RETURN, "return", 1, 0)                                                             \
    X(AE_TRACE_END, "end", 1, 0)                                                                   \
    X(AE_TRACE_START, "start", 0, 0)                                                               \
    X(AE_TRACE_STOP, "stop", 0, 0)

#define AE_TRACE_CONSTANT(constant, name, takesId, takesDelay) constant,
typedef enum aeTraceEvent { AE_TRACE_EVENTS(AE_TRACE_CONSTANT) } aeTraceEvent;

#endif
