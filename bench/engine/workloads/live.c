/* The workloads `live-RATE`: an echo server with n TCP connections over loopback, each with an idle
 * time-out, and a client process that sends RATE requests in a second, replied to or not. */
#include "harness/trial.h"
#include "player/loop.h"
#include "script/random.h"
#include "system/clock.h"
#include "system/polling.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 10000,
    OTHER_DESCRIPTORS = 64,
    CONNECTS_AHEAD = 64, /* Of the accepts. More could overflow the listener's backlog. */
    CLIENT_BATCH = 4,    /* It sends and receives in turns, so that neither holds the other up. */
    MOST_IN_READ = 512
};

/* The client has kept up if it sent 99% of the requests within this time of their being due. */
#define CLIENT_SLACK_NS NS_PER_MS

/* A request, and so its reply, is its number. The numbers of the warm-up are negative. */
typedef int64_t Request;

static Request firstRequest, endRequest;
static int connections[MOST_CONNECTIONS]; /* Each process has its own ends. */

/* Closing it resets it, as thousands of ports in TIME_WAIT would hinder the next sample. An
 * accepted socket inherits both options. */
static int newSocket(void) {
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    struct linger reset = {.l_onoff = 1};
    trialRequire(fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
                     setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0,
                 "failed: making a socket");
    return fd;
}

static size_t receiveRequests(int fd, Request requests[MOST_IN_READ]) {
    ssize_t bytes = recv(fd, requests, MOST_IN_READ * sizeof *requests, MSG_DONTWAIT);
    trialRequire(bytes > 0 && bytes % sizeof *requests == 0, "failed: reading whole requests");
    return (size_t)bytes / sizeof *requests;
}

static void sendRequests(int fd, const Request *requests, size_t count) {
    size_t bytes = count * sizeof *requests;
    trialRequire(send(fd, requests, bytes, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)bytes,
                 "failed: sending");
}

/* ---- The client ---- */

static long long firstDueNs;

static long long dueNs(Request request) {
    return firstDueNs + (request - firstRequest) * (NS_PER_SECOND / trial.workload->variant);
}

static void noteDelay(GArray *delaysNs, Request request) {
    long long delayNs = realNowNs() - dueNs(request);
    if (request >= 0) g_array_append_val(delaysNs, delayNs);
}

static void awaitServer(int fd) {
    trialRequire(read(fd, &(Request){0}, sizeof(Request)) == sizeof(Request),
                 "failed: waiting for the server");
}

/* Returns an epoll set of the connections, once the server has answered a trial request. */
static int connectAll(const struct sockaddr_in *server) {
    int replies = epoll_create1(0);
    for (uint32_t i = 0; i < trial.n; i++) {
        int fd = connections[i] = newSocket();
        struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
        trialRequire(connect(fd, (const struct sockaddr *)server, sizeof *server) == 0 &&
                         epoll_ctl(replies, EPOLL_CTL_ADD, fd, &event) == 0,
                     "failed: connecting");
        if (i % CONNECTS_AHEAD == 0) awaitServer(fd);
    }
    sendRequests(connections[0], &firstRequest, 1);
    awaitServer(connections[0]);
    return replies;
}

static void sleepUntil(long long ns, int replies) {
    long long leftNs = CLAMP(ns - realNowNs(), 0, NS_PER_SECOND - 1);
    ppoll(&(struct pollfd){replies, POLLIN, 0}, 1, &(struct timespec){.tv_nsec = leftNs}, NULL);
}

/* With a core of its own it never sleeps, so that its own wake-ups are not in the latency. */
static void runClient(const struct sockaddr_in *server, bool hasOwnCore) {
    int replies = connectAll(server);
    GArray *latencyNs = g_array_sized_new(FALSE, TRUE, sizeof(long long), (guint)endRequest);
    GArray *sentLateNs = g_array_sized_new(FALSE, TRUE, sizeof(long long), (guint)endRequest);
    Random random = randomSeeded(settings.seed);
    prctl(PR_SET_TIMERSLACK, 1);
    firstDueNs = realNowNs();
    for (Request next = firstRequest, answered = firstRequest; answered < endRequest;) {
        for (int i = 0; i < CLIENT_BATCH && next < endRequest && dueNs(next) <= realNowNs(); i++) {
            noteDelay(sentLateNs, next);
            sendRequests(connections[randomBelow(&random, trial.n)], &next, 1);
            next++;
        }
        if (!hasOwnCore) sleepUntil(next < endRequest ? dueNs(next) : LLONG_MAX, replies);
        struct epoll_event ready[CLIENT_BATCH];
        for (int i = 0, count = epoll_wait(replies, ready, CLIENT_BATCH, 0); i < count; i++) {
            Request requests[MOST_IN_READ];
            size_t received = receiveRequests(ready[i].data.fd, requests);
            for (size_t each = 0; each < received; each++, answered++)
                noteDelay(latencyNs, requests[each]);
        }
    }
    trialSetPercentiles("latency", latencyNs);
    trialSetPercentiles("sent_late", sentLateNs);
    trialSetCounter("client_kept_up", percentile(sentLateNs, 0.99) <= CLIENT_SLACK_NS);
    trialSetCounter("requests", latencyNs->len);
}

/* This process keeps the core that it is on, and the client gets the others, if there are any. */
static pid_t startClient(const struct sockaddr_in *server) {
    cpu_set_t own, others;
    trialRequire(sched_getaffinity(0, sizeof others, &others) == 0, "failed: finding the cores");
    CPU_ZERO(&own);
    CPU_SET(sched_getcpu(), &own);
    CPU_XOR(&others, &others, &own);
    bool hasOwnCore = CPU_COUNT(&others) > 0;
    trialSetCounter("client_has_core", hasOwnCore);
    pid_t parent = getpid(), client = fork();
    trialRequire(client >= 0 &&
                     sched_setaffinity(0, sizeof own, !client && hasOwnCore ? &others : &own) == 0,
                 "failed: starting the client");
    if (client > 0) return client;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) runClient(server, hasOwnCore);
    _exit(EXIT_SUCCESS);
}

/* ---- The server ---- */

static Request served, timedFrom; /* They count as the requests' numbers do. */
static long long firings;

static void serve(uint32_t connection) {
    if (served == endRequest) return; /* The client may have left already. */
    Request requests[MOST_IN_READ];
    size_t count = receiveRequests(connections[connection], requests);
    loopOperate(timeOut(STEP_MOVE, connection));
    sendRequests(connections[connection], requests, count);
    bool wasWarmingUp = served < 0;
    served += (Request)count;
    if (wasWarmingUp && served >= 0) {
        timedFrom = served;
        polling.count = firings = 0;
        trialStartTiming();
    }
    if (served == endRequest) trial.adapter->stop();
}

static const Step *rearm(uint32_t connection) {
    static Step rearming;
    firings++;
    rearming = timeOut(STEP_REARM, connection);
    return &rearming;
}

/* The client has put its problem in the sample, which both processes share. */
static void endWithClient(int signal) {
    (void)signal;
    _exit(EXIT_SUCCESS);
}

static pid_t acceptClient(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = newSocket();
    trialRequire(bind(listener, (struct sockaddr *)&address, size) == 0 &&
                     listen(listener, SOMAXCONN) == 0 &&
                     getsockname(listener, (struct sockaddr *)&address, &size) == 0,
                 "failed: listening on loopback");
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = endWithClient, .sa_flags = SA_NOCLDSTOP},
              NULL);
    pid_t client = startClient(&address);
    for (uint32_t i = 0; i < trial.n; i++) {
        trialRequire((connections[i] = accept(listener, NULL, NULL)) >= 0, "failed: accepting");
        if (i % CONNECTS_AHEAD == 0) sendRequests(connections[i], &firstRequest, 1);
    }
    signal(SIGCHLD, SIG_DFL);
    return client;
}

/* A sample is far shorter than the time-out. So the deadlines are first spread over one time-out,
 * and then pushed back: a lazy structure meets its old ones at the pace of a server that has run
 * for long. */
static void openLoop(void) {
    LoopSetup setup = trialLoopSetup();
    setup.descriptors = connections;
    setup.descriptorCount = trial.n;
    setup.onTimer = rearm;
    setup.onReadable = serve;
    trialEndOn(loopOpen(trial.adapter, setup));

    Random random = randomSeeded(~settings.seed);
    uint32_t *order = randomOrder(&random, trial.n);
    Step *armings = g_new(Step, trial.n + 1);
    for (uint32_t i = 0; i < trial.n; i++)
        armings[i] = arming(order[i], TIMEOUT_NS / trial.n * (i + 1));
    armings[trial.n] = (Step){.kind = STEP_STOP};
    loopArmAged(armings);
    for (uint32_t i = 0; i < trial.n; i++)
        loopOperate(timeOut(STEP_MOVE, order[i]));
    g_free(order);
    g_free(armings);
}

static void runServer(void) {
    if (trial.n < 1 || trial.n > MOST_CONNECTIONS)
        trialEndOn("skipped: it takes from 1 to 10,000 connections");
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0 &&
        descriptors.rlim_cur < trial.n + OTHER_DESCRIPTORS)
        trialEndOn("skipped: it needs more descriptors (see ulimit -n)");
    /* A second's worth, at the effort of bench/run. */
    endRequest = MAX(100, (Request)(2.5 * settings.effort * trial.workload->variant + 0.5));
    /* As long a warm-up: the longest pauses come in the half second after 10,000 connects. */
    firstRequest = -endRequest;
    served = firstRequest - 1; /* The trial request comes on top. */

    pid_t client = acceptClient();
    openLoop();
    trial.adapter->run();
    trialStopTiming();
    int status;
    trialRequire(waitpid(client, &status, 0) == client && status == 0,
                 "failed: waiting for the client");

    double requests = trial.sample->operations = (double)(served - timedFrom);
    trialSetCounter("request_cpu_ns", (double)trial.sample->cpuNs / requests);
    trialSetCounter("busy_share", (double)trial.sample->cpuNs / (double)trial.sample->wallNs);
    if (polling.count) trialSetCounter("requests_per_pass", requests / (double)polling.count);
    trialSetCounter("fired", (double)firings);
}

WORKLOADS {
    static const int rates[] = {5000, 20000, 40000};
    for (size_t i = 0; i < G_N_ELEMENTS(rates); i++)
        workloadAdd((Workload){
            g_strdup_printf("live-%d", rates[i]),
            g_strdup_printf("A server with n connections gets %d requests a second", rates[i]),
            "live probe real-clock sleeps connections",
            {100, 1000, MOST_CONNECTIONS},
            .run = runServer,
            .variant = rates[i]});
}
