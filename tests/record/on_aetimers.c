#include "scenario.h"

#include <ae_ext.h>
#include <glob.h>
#include <signal.h>
#include <unistd.h>

static int fireThrice(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(id), AE_NOTUSED(data);
    if (++fired % 3) return 1;
    aeStop(loop);
    return AE_NOMORE;
}

static aeEventLoop *armedLoop(void) {
    aeEventLoop *loop = aeCreateEventLoop(16);
    if (!loop || aeCreateTimeEvent(loop, 1, fireThrice, NULL, NULL) == AE_ERR) exit(1);
    return loop;
}

static void repeat(void) {
    aeEventLoop *loop = armedLoop();
    aeMain(loop);
    aeDeleteEventLoop(loop);
}

static void leaveLoop(void) {
    aeMain(armedLoop());
}

/* The many rows of this callback reach the file before it dies. */
static int dieInCallback(aeEventLoop *loop, long long id, void *data) {
    for (int i = 0; i < 5000; i++)
        aeResetTimeEvent(loop, id, 100000);
    raise(SIGKILL);
    return fireThrice(loop, id, data);
}

static void killed(void) {
    aeEventLoop *loop = armedLoop();
    aeMain(loop);
    aeCreateTimeEvent(loop, 1, dieInCallback, NULL, NULL);
    aeMain(loop);
}

static void daemonise(void) {
    aeEventLoop *loop = armedLoop();
    if (daemon(0, 0) != 0) exit(1);
    aeMain(loop);
}

/* Its child fires three timers, and three more once its standard input has ended. */
static void outlive(void) {
    if (fork() != 0) return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    aeEventLoop *loop = armedLoop();
    aeMain(loop);
    while (getchar() != EOF) {
    }
    aeCreateTimeEvent(loop, 1, fireThrice, NULL, NULL);
    aeMain(loop);
}

/* The child cannot copy its parent's rows, as after a chroot. */
static void childOfNamelessTrace(void) {
    aeEventLoop *loop = armedLoop();
    const char *folder = getenv("AE_TRACE");
    glob_t traces;
    if (!folder || chdir(folder) != 0 || glob("*.csv", 0, NULL, &traces) != 0) exit(1);
    unlink(traces.gl_pathv[0]);
    globfree(&traces);
    if (daemon(0, 1) != 0) exit(1);
    aeMain(loop);
}

/* The loop's own descriptors come before the trace's. */
static void closeTrace(void) {
    aeEventLoop *loop = armedLoop();
    aeMain(loop);
    int next = dup(STDOUT_FILENO);
    close(next - 1);
    aeCreateTimeEvent(loop, 1, fireThrice, NULL, NULL);
    aeMain(loop);
}

static void asAnotherUser(void) {
    if (getuid() == 0 && setuid(65534) != 0) exit(1);
    repeat();
}

static void busy(void) {
    aeEventLoop *loop = armedLoop();
    for (int i = 0; i < 1000; i++) {
        aeCreateTimeEvent(loop, 0, fireThrice, NULL, NULL);
        aeProcessEvents(loop, AE_ALL_EVENTS | AE_DONT_WAIT);
    }
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {{"repeat", repeat},
                                         {"leave", leaveLoop},
                                         {"killed", killed},
                                         {"daemon", daemonise},
                                         {"user", asAnotherUser},
                                         {"busy", busy},
                                         {"closer", closeTrace},
                                         {"outlive", outlive},
                                         {"child-of-nameless", childOfNamelessTrace},
                                         {NULL, NULL}};
    return runScenario(scenarios, argc, argv);
}
