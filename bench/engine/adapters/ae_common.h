/* What the adapters for ae's API share. Before including this, each defines AE(function), which
 * turns the name of a function of ae.h into something to call. */
#ifndef AETIMERS_BENCH_AE_COMMON_H
#define AETIMERS_BENCH_AE_COMMON_H

#include "operate.h"

#include <ae_ext.h>
#include <errno.h>
#include <glib.h>

static aeEventLoop *loop;

static void onFileEvent(aeEventLoop *eventLoop, int fd, void *data, int mask) {
    (void)eventLoop, (void)fd, (void)mask;
    setup.onReadable(asNumber(data));
}

static const char *openWith(const LoopSetup *given, aeEventLoop *(*createLoop)(int setSize)) {
    setup = *given;
    int setSize = 1;
    for (uint32_t i = 0; i < setup.descriptorCount; i++)
        setSize = MAX(setSize, setup.descriptors[i] + 1);
    loop = createLoop(setSize);
    if (!loop) return g_strdup_printf("failed: creating a loop: %s", g_strerror(errno));

    for (uint32_t timer = 0; timer < setup.timerCount; timer++)
        *(long long *)handleOf(timer) = AE_DELETED_EVENT_ID;
    for (uint32_t i = 0; i < setup.descriptorCount; i++) {
        int fd = setup.descriptors[i];
        if (AE(aeCreateFileEvent)(loop, fd, AE_READABLE, onFileEvent, asData(i)) != AE_OK)
            return g_strdup_printf("%s: watching descriptor %d: %s",
                                   errno == ERANGE ? "unsupported" : "failed", fd,
                                   g_strerror(errno));
    }
    return NULL;
}

static void run(void) {
    AE(aeMain)(loop);
}

static void stop(void) {
    AE(aeStop)(loop);
}

static void closeLoop(void) {
    AE(aeDeleteEventLoop)(loop);
}

#endif
