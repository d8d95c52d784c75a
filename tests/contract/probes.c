#include "probes.h"

#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char journal[256];
static size_t journalLength;
static Timer timers['H' - 'A' + 1];
Socket first, second;

void resetProbes(void) {
    journalLength = 0;
    memset(timers, 0, sizeof timers);
    first = second = (Socket){0};
}

void note(char event) {
    REQUIRE(journalLength < sizeof journal - 1);
    journal[journalLength++] = event;
}

const char *takeJournal(void) {
    journal[journalLength] = '\0';
    journalLength = 0;
    return journal;
}

Timer *timer(char name) {
    return &timers[name - 'A'];
}

static int onFire(aeEventLoop *caller, long long id, void *data) {
    Timer *self = data;
    REQUIRE(caller == loop && id == self->id);
    note(self->name);
    self->fired++;
    self->firedAt = elapsed();
    if (self->whenFired) self->whenFired(self);
    return self->returns;
}

static void onFinalize(aeEventLoop *caller, void *data) {
    Timer *self = data;
    REQUIRE(caller == loop);
    note((char)tolower((unsigned char)self->name));
    if (self->whenFinalized) self->whenFinalized(self);
}

static Timer *created(char name, long long id) {
    ck_assert_int_ge(id, 0);
    *timer(name) = (Timer){.name = name, .id = id, .returns = AE_NOMORE};
    return timer(name);
}

Timer *arm(char name, long long milliseconds) {
    return created(name, aeCreateTimeEvent(loop, milliseconds, onFire, timer(name), NULL));
}

Timer *armWithFinalizer(char name, long long milliseconds) {
    return created(name, aeCreateTimeEvent(loop, milliseconds, onFire, timer(name), onFinalize));
}

Timer *armAt(char name, long long deadline) {
    return created(name, aeCreateTimeEventAt(loop, deadline, onFire, timer(name), NULL));
}

void cancel(Timer *target) {
    ASSERT_OK(aeDeleteTimeEvent(loop, target->id));
}

long long deadlineOf(const Timer *target) {
    long long deadline = -1;
    ASSERT_OK(aeGetTimeEventDeadline(loop, target->id, &deadline));
    return deadline - origin;
}

int countAndEnd(aeEventLoop *caller, long long id, void *data) {
    AE_NOTUSED(caller);
    AE_NOTUSED(id);
    if (data) ++*(int *)data;
    return AE_NOMORE;
}

static Socket *recordCall(char event, aeEventLoop *caller, int fd, void *data, int mask) {
    Socket *self = data;
    REQUIRE(caller == loop && fd == self->fd);
    note(event);
    self->calls++;
    self->lastMask = mask;
    return self;
}

void onRead(aeEventLoop *caller, int fd, void *data, int mask) {
    Socket *self = recordCall('r', caller, fd, data, mask);
    if (self->whenRead) self->whenRead(self);
}

void onWrite(aeEventLoop *caller, int fd, void *data, int mask) {
    Socket *self = recordCall('w', caller, fd, data, mask);
    if (self->whenWritten) self->whenWritten(self);
}

void onBoth(aeEventLoop *caller, int fd, void *data, int mask) {
    recordCall('x', caller, fd, data, mask);
}

Socket *openSocket(Socket *socket) {
    int ends[2];
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(fcntl(ends[i], F_SETFL, O_NONBLOCK), 0);
    *socket = (Socket){.fd = ends[0], .peer = ends[1]};
    return socket;
}

Socket *watch(Socket *socket, int mask) {
    if (mask & AE_READABLE)
        ASSERT_OK(aeCreateFileEvent(loop, socket->fd, AE_READABLE, onRead, socket));
    if (mask & AE_WRITABLE)
        ASSERT_OK(aeCreateFileEvent(loop, socket->fd, mask & ~AE_READABLE, onWrite, socket));
    return socket;
}

Socket *feed(Socket *socket) {
    ck_assert_int_eq(write(socket->peer, "x", 1), 1);
    return socket;
}

void drain(Socket *socket) {
    char bytes[64];
    ck_assert_int_gt(read(socket->fd, bytes, sizeof bytes), 0);
}

Socket *otherSocket(const Socket *socket) {
    return socket == &first ? &second : &first;
}

void makeBothReadable(void (*whenRead)(Socket *self)) {
    feed(watch(openSocket(&first), AE_READABLE))->whenRead = whenRead;
    feed(watch(openSocket(&second), AE_READABLE))->whenRead = whenRead;
}

static void (*beforeSleepAction)(void);
static void (*afterSleepAction)(void);

static void onBeforeSleep(aeEventLoop *caller) {
    REQUIRE(caller == loop);
    note('<');
    if (beforeSleepAction) beforeSleepAction();
}

static void onAfterSleep(aeEventLoop *caller) {
    REQUIRE(caller == loop);
    note('>');
    if (afterSleepAction) afterSleepAction();
}

void setHooks(void (*beforeSleep)(void), void (*afterSleep)(void)) {
    beforeSleepAction = beforeSleep;
    afterSleepAction = afterSleep;
    aeSetBeforeSleepProc(loop, onBeforeSleep);
    aeSetAfterSleepProc(loop, onAfterSleep);
}

int passWithFirstHook(void) {
    return aeProcessEvents(loop, AE_ALL_EVENTS | AE_CALL_BEFORE_SLEEP);
}

int nestedPass(int flags) {
    note('(');
    int count = aeProcessEvents(loop, flags);
    note(')');
    return count;
}

static void setSignalPeriod(long long period) {
    struct timeval interval = {(time_t)(period / SECOND), (suseconds_t)(period % SECOND / US)};
    ck_assert_int_eq(setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL), 0);
}

void startSignals(long long period, void (*handler)(int number)) {
    struct sigaction action = {.sa_handler = handler};
    ck_assert_int_eq(sigaction(SIGALRM, &action, NULL), 0);
    setSignalPeriod(period);
}

void stopSignals(void) {
    setSignalPeriod(0);
    /* This also discards one that is still pending. */
    signal(SIGALRM, SIG_IGN);
}

void ignoreSignal(int number) {
    AE_NOTUSED(number);
}

void runInChild(void (*body)(void)) {
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    int status = -1;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

int countOpenDescriptors(void) {
    int count = 0;
    for (int fd = 0; fd < SET_SIZE; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}
