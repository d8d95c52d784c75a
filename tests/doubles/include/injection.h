/* Makes a poller's system calls fail. The settings belong to the calling thread. */
#ifndef DOUBLE_INJECTION_H
#define DOUBLE_INJECTION_H

typedef enum PollerCall {
    CALL_CREATE,          /* kqueue, port_create, epoll_create */
    CALL_ADD,             /* each EV_ADD, port_associate, epoll_ctl but for a deletion */
    CALL_REMOVE,          /* each EV_DELETE, port_dissociate, EPOLL_CTL_DEL */
    CALL_WAIT,            /* kevent with room for events, port_getn, epoll_wait, pselect */
    CALL_FINE_WAIT,       /* epoll_pwait2 */
    CALL_AFTER_RETRIEVAL, /* port_getn, once it has written its events */
    CALL_OPEN_ALARM,      /* timerfd_create */
    CALL_SET_ALARM,       /* timerfd_settime */
    POLLER_CALL_KINDS
} PollerCall;

/* Lets `spared` calls of this kind through, then fails one with `error`. */
void injectError(PollerCall call, int spared, int error);
/* How many calls of this kind there have been, failed ones too. */
int callCount(PollerCall call);

/* For the doubles: counts a call, and returns the error that it must fail with, or 0. */
int injectedError(PollerCall call);
/* Returns 0 for 0. Otherwise it sets errno and returns -1. */
int failWith(int error);

#endif
