/* Messages about a trace. */
#ifndef AETIMERS_BENCH_TRACE_MESSAGE_H
#define AETIMERS_BENCH_TRACE_MESSAGE_H

#include "trace_replay.h"

/* Adds a sentence to `message`, after "line N: " unless `line` is 0. Returns false, so that a
 * function can fail with it. */
__attribute__((format(printf, 3, 4))) bool traceSay(TraceMessage *message, long line,
                                                    const char *format, ...);

#endif
