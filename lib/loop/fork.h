/* Keeping a forked child from changing what its parent's loop sees. */
#ifndef AETIMERS_FORK_H
#define AETIMERS_FORK_H

#include "ae_ext.h"

#include <stdbool.h>

/* Returns whether a file event can be deleted with no effect on a parent process. To that end it
 * gives a forked child a poller of its own, unless an outer loop is watching the old one. */
bool aeSecureOwnPoller(aeEventLoop *loop);
/* Call this before deleting a loop, whose finalizers may delete file events. In a forked child, it
 * stops the loop from using the shared poller, so that the parent keeps those events. */
void aeSpareParentFromFinalizers(aeEventLoop *loop);

#endif
