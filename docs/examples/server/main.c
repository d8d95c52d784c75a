/* ae-example-server: its flags, its limits and its signals. The event handling is in server.c. */
#include "server.h"

#include <ae_ext.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2, MOST_CLIENTS = 1000000, SPARE_DESCRIPTORS = 128 };

static const char USAGE[] =
    "usage: ae-example-server [--port N] [--idle-ms N] [--max-clients N]\n"
    "Answers PING and ECHO in the Redis protocol, on 127.0.0.1.\n"
    "  --port N         the port; 0, the default, picks a free one\n"
    "  --idle-ms N      close a client after this long without traffic (default 60000)\n"
    "  --max-clients N  turn away clients past this many (default 10000)\n"
    "The environment variable AE_TIMER chooses the timer strategy.\n";

/* Set before the signal handlers are installed, and deleted after they are gone. */
static aeWaker *stopper;
static volatile sig_atomic_t stopRequested;

static void requestStop(int number) {
    AE_NOTUSED(number);
    stopRequested = 1;
    aeWake(stopper);
}

static void handleStopSignals(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

static int parseNumber(const char *flag, const char *text, int least, int most) {
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (end != text && *end == '\0' && value >= least && value <= most) return (int)value;
    fprintf(stderr, "%s takes a whole number from %d to %d, not '%s'\n", flag, least, most, text);
    exit(EXIT_USAGE);
}

static void parseFlags(int argc, char **argv, server *host, int *port) {
    static const struct option flags[] = {{"port", required_argument, NULL, 'p'},
                                          {"idle-ms", required_argument, NULL, 'i'},
                                          {"max-clients", required_argument, NULL, 'm'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    int flag = 0;
    while ((flag = getopt_long(argc, argv, "", flags, NULL)) != -1 && flag != '?') {
        if (flag == 'p') *port = parseNumber("--port", optarg, 0, 65535);
        if (flag == 'i') host->idleMs = parseNumber("--idle-ms", optarg, 1, INT_MAX);
        if (flag == 'm') host->maxClients = parseNumber("--max-clients", optarg, 1, MOST_CLIENTS);
        if (flag == 'h') {
            fputs(USAGE, stdout);
            exit(EXIT_SUCCESS);
        }
    }
    if (flag == -1 && optind == argc) return;
    if (flag == -1) fprintf(stderr, "unexpected argument '%s'\n", argv[optind]);
    fputs(USAGE, stderr);
    exit(EXIT_USAGE);
}

/* The usual soft limit, 1024, is far below the default number of clients. */
static void raiseDescriptorLimit(rlim_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == -1 || limit.rlim_cur >= wanted) return;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) == -1 || limit.rlim_cur < wanted)
        fputs("warning: `ulimit -n` is too low for --max-clients; some may have to wait\n", stderr);
}

static void explainLoopFailure(void) {
    if (errno != EINVAL) {
        perror(getenv("AE_TRACE") ? "cannot create the loop or its file in AE_TRACE"
                                  : "cannot create the loop");
        return;
    }
    fputs("AE_TIMER must be one of:", stderr);
    for (int i = 0; aeGetTimerNameAt(i); i++)
        fprintf(stderr, " %s", aeGetTimerNameAt(i));
    fputs("\n", stderr);
}

static int serve(server *host, int wantedPort) {
    int port = serverStart(host, wantedPort);
    if (port == -1) {
        fprintf(stderr, "cannot listen on 127.0.0.1:%d: %s\n", wantedPort, strerror(errno));
        return EXIT_FAILURE;
    }
    stopper = aeCreateWaker(host->loop, NULL, NULL);
    if (stopper) {
        handleStopSignals(requestStop);
        printf("listening on 127.0.0.1:%d timer=%s poller=%s set_size=%d\n", port,
               aeGetTimerName(host->loop), aeGetApiName(), aeGetSetSize(host->loop));
        fflush(stdout);
        aeMain(host->loop);
    }
    if (!stopRequested) perror("the event loop failed");

    handleStopSignals(SIG_IGN);
    if (stopper) aeDeleteWaker(stopper);
    serverStop(host);
    return stopRequested ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    server host = {.idleMs = 60000, .maxClients = 10000};
    int port = 0;
    parseFlags(argc, argv, &host, &port);

    int setSize = host.maxClients + SPARE_DESCRIPTORS;
    raiseDescriptorLimit((rlim_t)setSize);
    signal(SIGPIPE, SIG_IGN); /* Writing to a client that has gone then fails with EPIPE. */

    host.loop = aeCreateEventLoop(setSize);
    if (!host.loop) {
        explainLoopFailure();
        return EXIT_FAILURE;
    }
    int status = serve(&host, port);
    aeDeleteEventLoop(host.loop);
    return status;
}
