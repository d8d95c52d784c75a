#include "connection.h"

#include <arpa/inet.h>
#include <check.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

int connectTo(const child *server) {
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)server->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct timeval patience = {.tv_sec = 20};
    const int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    ck_assert_int_eq(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), 0);
    ck_assert_int_eq(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

void sendBytes(int fd, const char *bytes, size_t length) {
    ck_assert_int_eq(send(fd, bytes, length, MSG_NOSIGNAL), (ssize_t)length);
}

void sendText(int fd, const char *text) {
    sendBytes(fd, text, strlen(text));
}

void expectBytes(int fd, const char *bytes, size_t length) {
    char *received = calloc(length + 1, 1);
    ck_assert_ptr_nonnull(received);
    ssize_t count = recv(fd, received, length, MSG_WAITALL);
    ck_assert_msg(count == (ssize_t)length && memcmp(received, bytes, length) == 0,
                  "expected '%.200s', got %zd bytes: '%.200s'", bytes, count, received);
    free(received);
}

void expectText(int fd, const char *text) {
    expectBytes(fd, text, strlen(text));
}

void expectEnd(int fd) {
    char byte = 0;
    ck_assert_int_eq(read(fd, &byte, 1), 0);
    close(fd);
}

bool ping(int fd) {
    char reply[sizeof "+PONG\r\n"] = "";
    send(fd, "PING\r\n", strlen("PING\r\n"), MSG_NOSIGNAL);
    recv(fd, reply, sizeof reply - 1, MSG_WAITALL);
    return strcmp(reply, "+PONG\r\n") == 0;
}

long long nowMs(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

void sleepMs(int milliseconds) {
    poll(NULL, 0, milliseconds);
}
