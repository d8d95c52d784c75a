/* The harness's poll. The program defines epoll_wait and its kin, so that its clock can move while
 * a loop polls, as a real one does, and so that a loop can be made to sleep in it. */
#ifndef AETIMERS_BENCH_POLLING_H
#define AETIMERS_BENCH_POLLING_H

#include <stdbool.h>
#include <sys/epoll.h>

typedef struct Polling {
    long long stepNs; /* The next poll moves the harness's clock this far. */
    long long count;
    bool hasFoundEvent;  /* A poll has come this way, and has found one. */
    bool firesNothing;   /* No timer is due in the passes that are being made. */
    long long vainWakes; /* Sleeps that only the kernel timer ended. */
} Polling;

extern Polling polling;

/* The descriptor that stands for a loop's traffic, or -1 with errno. Every poll finds it ready. */
int pollingTraffic(void);
/* What a poll of the open loop reports for it. */
struct epoll_event pollingTrafficEvent(void);
/* While this is on, the traffic is not ready at once: each poll sleeps until a client process has
 * woken it. A poll must have found the traffic before. False, with errno, if it cannot be. */
bool pollingSetSleeping(bool sleeps);

#endif
