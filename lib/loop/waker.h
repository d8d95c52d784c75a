/* What fork.c needs of wakers. Their public calls are in ae_ext.h. */
#ifndef AETIMERS_WAKER_H
#define AETIMERS_WAKER_H

#include "ae_ext.h"

#include <stdbool.h>

/* Whether the program has closed an end of some waker's pipe. */
bool aeAnyWakerWasClosed(aeEventLoop *loop);
/* Frees what aeDeleteWaker had to leave behind in a forked child. The poller is not told. */
void aeDiscardDeletedWakers(aeEventLoop *loop);

/* Gives each waker a new pipe, under the old descriptor numbers. The poller is not told, so the
 * caller must replace it next. */
int aeReplaceWakerPipes(aeEventLoop *loop);

#endif
