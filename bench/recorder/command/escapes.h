/* A process that never loads the recorder cannot say so itself. This looks for such in /proc. */
#ifndef AETIMERS_RECORDER_ESCAPES_H
#define AETIMERS_RECORDER_ESCAPES_H

#include <sys/types.h>

/* Warns, with the cause, of each descendant that seems to have an event loop but not the recorder.
 */
void warnOfEscapes(pid_t ancestor);

#endif
