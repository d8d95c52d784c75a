/* The part of the event port interface that the double provides. */
#ifndef DOUBLE_PORT_H
#define DOUBLE_PORT_H

#include <stdint.h>
#include <time.h>

typedef unsigned uint_t;

typedef struct port_event {
    int portev_events;
    unsigned short portev_source;
    uintptr_t portev_object;
    void *portev_user;
} port_event_t;

#define PORT_SOURCE_FD 4

int port_create(void);
int port_associate(int port, int source, uintptr_t object, int events, void *user);
int port_dissociate(int port, int source, uintptr_t object);
int port_getn(int port, port_event_t list[], uint_t max, uint_t *nget, struct timespec *timeout);

#endif
