/* A blocking client of a server that the test started. */
#ifndef AETIMERS_TESTS_CONNECTION_H
#define AETIMERS_TESTS_CONNECTION_H

#include "child.h"

#include <stdbool.h>

int connectTo(const child *server);
void sendBytes(int fd, const char *bytes, size_t length);
void sendText(int fd, const char *text);
void expectBytes(int fd, const char *bytes, size_t length);
void expectText(int fd, const char *text);
/* Asserts an orderly end with nothing before it, and closes `fd`. */
void expectEnd(int fd);
/* Whether PING gets PONG. */
bool ping(int fd);

long long nowMs(void);
void sleepMs(int milliseconds);

#endif
