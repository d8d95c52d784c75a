/* The part of kqueue(2) that the double provides. */
#ifndef DOUBLE_SYS_EVENT_H
#define DOUBLE_SYS_EVENT_H

#include <stdint.h>
#include <time.h>

struct kevent {
    uintptr_t ident;
    short filter;
    unsigned short flags;
    unsigned fflags;
    int64_t data;
    void *udata;
};

#define EVFILT_READ (-1)
#define EVFILT_WRITE (-2)

#define EV_ADD 0x0001
#define EV_DELETE 0x0002
#define EV_ERROR 0x4000
#define EV_EOF 0x8000

#define EV_SET(event, ident, filter, flags, fflags, data, udata)                                   \
    (*(event) = (struct kevent){(ident), (filter), (flags), (fflags), (data), (udata)})

int kqueue(void);
int kevent(int descriptor, const struct kevent *changes, int changeCount, struct kevent *events,
           int room, const struct timespec *timeout);

#endif
