/* The server's part in the event loop: its listener, its clients and its timers. */
#ifndef EXAMPLE_SERVER_H
#define EXAMPLE_SERVER_H

#include <ae.h>

typedef struct server {
    /* Set these, and zero the rest. */
    aeEventLoop *loop;
    int idleMs;
    int maxClients;

    int listener;
    int clients;
    long long accepted, rejected, timedOut, commands;
} server;

/* Listens on 127.0.0.1, where port 0 picks a free one. Returns the port, or -1 with errno. */
int serverStart(server *host, int port);
/* Closes the listener and every client. No other file event may be left in the loop. */
void serverStop(server *host);

#endif
