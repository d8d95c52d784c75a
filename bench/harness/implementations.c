#include "implementations.h"

#include "settings.h"

#include <ae_ext.h>
#include <err.h>
#include <stdlib.h>

Implementation implementations[MAX_IMPLEMENTATIONS];
size_t implementationCount;
const char *defaultStrategy;

#ifdef HAVE_LIBEV
#define LIBEV_ADAPTER (&libevAdapter)
#else
#define LIBEV_ADAPTER NULL
#endif
#ifdef HAVE_LIBUV
#define LIBUV_ADAPTER (&libuvAdapter)
#else
#define LIBUV_ADAPTER NULL
#endif
#ifdef HAVE_LIBEVENT
#define LIBEVENT_ADAPTER (&libeventAdapter)
#else
#define LIBEVENT_ADAPTER NULL
#endif

static void add(const char *name, const char *strategy, const Adapter *adapter,
                const char *package) {
    if (implementationCount == MAX_IMPLEMENTATIONS)
        errx(EXIT_FAILURE, "more than %d implementations", MAX_IMPLEMENTATIONS);
    implementations[implementationCount++] =
        (Implementation){name, strategy, adapter, adapter ? adapter->prepare() : package};
}

void implementationsFind(void) {
    /* Recording would be measured along with the library, and fill the disk. */
    unsetenv("AE_TRACE");
    aeEventLoop *loop = aeCreateEventLoop(1);
    if (!loop) err(EXIT_USAGE, "cannot create a loop (does AE_TIMER name a strategy?)");
    defaultStrategy = aeGetTimerName(loop);
    aeDeleteEventLoop(loop);

    for (int i = 0; aeGetTimerNameAt(i); i++)
        add(aeGetTimerNameAt(i), aeGetTimerNameAt(i), &aetimersAdapter, NULL);
    add("twin", defaultStrategy, &aetimersAdapter, NULL);
    add("libev", NULL, LIBEV_ADAPTER, "libev-dev");
    add("libuv", NULL, LIBUV_ADAPTER, "libuv1-dev");
    add("libevent", NULL, LIBEVENT_ADAPTER, "libevent-dev");
    if (settings.classicPath) add("classic", NULL, &loadedClassicAdapter, NULL);
}
