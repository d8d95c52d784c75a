/* The flow is Redis's: accept, read and parse, buffer the reply, write when the socket is
 * writable, then drop the write event. */
#include "server.h"

#include "commands.h"

#include <ae_ext.h>
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CRON_MS = 1000,
    LINGER_MS = 1000,
    ACCEPTS_PER_PASS = 1000,
    READ_BYTES = 16 * 1024,
    OUTPUT_PAUSE_BYTES = 1024 * 1024, /* A client with this much unsent is not read from. */
};

typedef struct client {
    server *host;
    int fd;
    long long idleTimer;
    bool refused; /* It broke the protocol: the rest of its input is thrown away. */
    buffer input;
    buffer output;
} client;

static aeFileProc acceptClients, readRequests, writeReplies;

/* Registers only what is missing, since a registration may cost a system call. */
static bool watch(aeEventLoop *loop, int fd, int mask, aeFileProc *proc, void *data) {
    return (aeGetFileEvents(loop, fd) & mask) ||
           aeCreateFileEvent(loop, fd, mask, proc, data) == AE_OK;
}

static bool watchListener(server *host) {
    return watch(host->loop, host->listener, AE_READABLE, acceptClients, host);
}

static bool shouldTryLater(void) {
    return errno == EAGAIN || errno == EINTR;
}

static void closeClient(client *peer) {
    server *host = peer->host;
    aeDeleteFileEvent(host->loop, peer->fd, AE_READABLE | AE_WRITABLE);
    aeDeleteTimeEvent(host->loop, peer->idleTimer);
    close(peer->fd);
    free(peer->input.bytes);
    free(peer->output.bytes);
    free(peer);
    host->clients--;
    watchListener(host); /* It may have been waiting for a free descriptor. */
}

static int closeIdleClient(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(loop);
    AE_NOTUSED(id);
    client *peer = data;
    peer->host->timedOut++;
    closeClient(peer);
    return AE_NOMORE;
}

/* Answers every whole request in the input. False when memory runs out. */
static bool answerRequests(client *peer) {
    buffer *input = &peer->input;
    size_t used = 0;
    while (used < input->length) {
        request next;
        parseResult result = parseRequest(input->bytes + used, input->length - used, &next);
        if (result == PARSE_INCOMPLETE) break;
        if (result == PARSE_REFUSED) {
            peer->refused = true;
            bufferConsume(input, input->length);
            return replyProtocolError(next.problem, &peer->output);
        }
        used += next.length;
        if (next.wordCount == 0) continue;
        peer->host->commands++;
        if (!runCommand(&next, &peer->output)) return false;
    }
    bufferConsume(input, used);
    return true;
}

static void readRequests(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(mask);
    client *peer = data;
    char bytes[READ_BYTES];
    ssize_t count = read(fd, bytes, sizeof bytes);
    if (count == -1 && shouldTryLater()) return;

    bool keep = count > 0 || (count == 0 && peer->output.length > 0);
    if (count > 0 && !peer->refused) {
        aeResetTimeEvent(loop, peer->idleTimer, peer->host->idleMs);
        keep = bufferAppend(&peer->input, bytes, (size_t)count) && answerRequests(peer) &&
               (peer->output.length == 0 || watch(loop, fd, AE_WRITABLE, writeReplies, peer));
    }
    /* A client that has finished sending, or does not read, waits until its replies are out. */
    if (!keep)
        closeClient(peer);
    else if (count == 0 || peer->output.length >= OUTPUT_PAUSE_BYTES)
        aeDeleteFileEvent(loop, fd, AE_READABLE);
}

static void writeReplies(aeEventLoop *loop, int fd, void *data, int mask) {
    AE_NOTUSED(mask);
    client *peer = data;
    ssize_t count = write(fd, peer->output.bytes, peer->output.length);
    if (count == -1) {
        if (!shouldTryLater()) closeClient(peer);
        return;
    }
    aeResetTimeEvent(loop, peer->idleTimer, peer->host->idleMs);
    bufferConsume(&peer->output, (size_t)count);
    if (peer->output.length > 0) return;

    aeDeleteFileEvent(loop, fd, AE_WRITABLE);
    if (peer->refused) {
        /* Closing with input unread resets the connection, which can lose the error on its way.
         * So end our half, and give the client a moment to end its own. */
        shutdown(fd, SHUT_WR);
        aeResetTimeEvent(loop, peer->idleTimer, LINGER_MS);
    }
    if (!watch(loop, fd, AE_READABLE, readRequests, peer)) closeClient(peer);
}

static bool prepareSocket(int fd, int level, int option) {
    const int on = 1;
    return fcntl(fd, F_SETFL, O_NONBLOCK) != -1 &&
           setsockopt(fd, level, option, &on, sizeof on) != -1;
}

static bool addClient(server *host, int fd) {
    if (host->clients == host->maxClients || !prepareSocket(fd, IPPROTO_TCP, TCP_NODELAY))
        return false;
    client *peer = malloc(sizeof *peer);
    if (!peer) return false;

    *peer = (client){.host = host, .fd = fd};
    peer->idleTimer = aeCreateTimeEvent(host->loop, host->idleMs, closeIdleClient, peer, NULL);
    if (peer->idleTimer == AE_ERR || !watch(host->loop, fd, AE_READABLE, readRequests, peer)) {
        aeDeleteTimeEvent(host->loop, peer->idleTimer);
        free(peer);
        return false;
    }
    host->clients++;
    host->accepted++;
    return true;
}

static void acceptClients(aeEventLoop *loop, int listener, void *data, int mask) {
    AE_NOTUSED(mask);
    static const char full[] = "-ERR max number of clients reached\r\n";
    server *host = data;
    for (int i = 0; i < ACCEPTS_PER_PASS; i++) {
        int fd = accept(listener, NULL, NULL);
        if (fd == -1) {
            /* Out of descriptors or memory, the listener stays readable and the loop would spin.
             * Look away until a client leaves or the cron timer runs. */
            if (!shouldTryLater() && errno != ECONNABORTED)
                aeDeleteFileEvent(loop, listener, AE_READABLE);
            return;
        }
        if (addClient(host, fd)) continue;
        host->rejected++;
        send(fd, full, sizeof full - 1, MSG_DONTWAIT);
        close(fd);
    }
}

static void reportCounts(const server *host) {
    printf("clients=%d accepted=%lld rejected=%lld timed_out=%lld commands=%lld passes=%lld\n",
           host->clients, host->accepted, host->rejected, host->timedOut, host->commands,
           aeGetCounter(host->loop, AE_COUNTER_PASSES));
    fflush(stdout);
}

static int cron(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(loop);
    AE_NOTUSED(id);
    reportCounts(data);
    watchListener(data);
    return CRON_MS;
}

int serverStart(server *host, int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    host->listener = socket(AF_INET, SOCK_STREAM, 0);
    if (host->listener == -1) return -1;
    if (prepareSocket(host->listener, SOL_SOCKET, SO_REUSEADDR) &&
        bind(host->listener, (struct sockaddr *)&address, size) != -1 &&
        listen(host->listener, SOMAXCONN) != -1 &&
        getsockname(host->listener, (struct sockaddr *)&address, &size) != -1 &&
        watchListener(host) && aeCreateTimeEvent(host->loop, CRON_MS, cron, host, NULL) != AE_ERR)
        return ntohs(address.sin_port);

    int cause = errno;
    aeDeleteFileEvent(host->loop, host->listener, AE_READABLE);
    close(host->listener);
    errno = cause;
    return -1;
}

void serverStop(server *host) {
    /* The loop's table of descriptors is the list of clients. */
    for (int fd = 0; fd < aeGetSetSize(host->loop); fd++) {
        client *peer = fd == host->listener ? NULL : aeGetFileClientData(host->loop, fd);
        if (peer) closeClient(peer);
    }
    aeDeleteFileEvent(host->loop, host->listener, AE_READABLE);
    close(host->listener);
    reportCounts(host);
}
