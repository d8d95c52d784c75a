#include "scenario.h"

#include <dlfcn.h>
#include <ev.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static ev_timer timers[RANDOM_TIMERS];

static void count(struct ev_loop *loop, ev_timer *timer, int events) {
    (void)loop, (void)timer;
    fired += events == EV_TIMER;
}

static void start(struct ev_loop *loop, ev_timer *timer,
                  void (*callback)(struct ev_loop *, ev_timer *, int), double after,
                  double repeat) {
    ev_timer_init(timer, callback, after, repeat);
    ev_timer_start(loop, timer);
}

static void countOnce(int events, void *data) {
    (void)events, (void)data;
    fired++;
}

static void countPeriodic(struct ev_loop *loop, ev_periodic *periodic, int events) {
    (void)events;
    if (++fired == 2) ev_periodic_stop(loop, periodic);
}

static void calls(void) {
    struct ev_loop *loop = EV_DEFAULT;
    ev_timer *timer = &timers[0];
    start(loop, timer, count, 100, 101);
    ev_timer_start(loop, timer);
    ev_timer_again(loop, timer);
    ev_timer_stop(loop, timer);
    ev_timer_stop(loop, timer);
    ev_timer_again(loop, timer);
    timer->repeat = 0;
    ev_timer_again(loop, timer);
    ev_timer_again(loop, timer);
    ev_once(loop, -1, 0, 0.002, countOnce, NULL);
    ev_run(loop, 0);
}

static void stopAtThird(struct ev_loop *loop, ev_timer *timer, int events) {
    (void)events;
    if (++fired == 3) ev_timer_stop(loop, timer);
}

static void repeat(void) {
    start(EV_DEFAULT, &timers[0], stopAtThird, 0.001, 0.002);
    ev_run(EV_DEFAULT, 0);
}

static void periodic(void) {
    ev_periodic watcher;
    ev_periodic_init(&watcher, countPeriodic, 0, 0.003, NULL);
    ev_periodic_start(EV_DEFAULT, &watcher);
    ev_periodic_again(EV_DEFAULT, &watcher);
    ev_run(EV_DEFAULT, 0);
}

static void stopSecond(struct ev_loop *loop, ev_timer *timer, int events) {
    count(loop, timer, events);
    ev_timer_stop(loop, &timers[1]);
}

static void cancelDue(void) {
    start(EV_DEFAULT, &timers[0], stopSecond, 0.001, 0);
    start(EV_DEFAULT, &timers[1], count, 0.002, 0);
    usleep(5000);
    ev_run(EV_DEFAULT, 0);
}

static void byHand(void) {
    start(EV_DEFAULT, &timers[0], count, 0.001, 0);
    ev_run(EV_DEFAULT, 0);
    ev_feed_event(EV_DEFAULT, &timers[0], EV_TIMER);
    ev_timer_stop(EV_DEFAULT, &timers[0]);
}

static void suspend(void) {
    start(EV_DEFAULT, &timers[0], count, 0.2, 0);
    ev_suspend(EV_DEFAULT);
    usleep(250 * 1000);
    ev_resume(EV_DEFAULT);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    ev_timer_stop(EV_DEFAULT, &timers[0]);
}

static void passes(void) {
    start(EV_DEFAULT, &timers[0], count, 100, 0);
    for (int i = 0; i < 7; i++)
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
}

static void invokeIfAny(struct ev_loop *loop) {
    if (ev_pending_count(loop)) ev_invoke_pending(loop);
}

static void ownInvoker(void) {
    ev_set_invoke_pending_cb(EV_DEFAULT, invokeIfAny);
    passes();
}

static void meddle(struct ev_loop *loop, ev_timer *self, int events) {
    count(loop, self, events);
    if (fired >= RANDOM_FIRINGS) ev_break(loop, EVBREAK_ALL);
    for (int i = 0; i < 4; i++) {
        ev_timer *timer = &timers[randomBelow(RANDOM_TIMERS)];
        timer->repeat = randomBelow(3) * 0.001;
        int choice = randomBelow(4);
        if (choice == 0) ev_timer_again(loop, timer);
        if (choice == 1) ev_clear_pending(loop, timer);
        if (choice < 2) continue;
        ev_timer_stop(loop, timer);
        start(loop, timer, meddle, randomBelow(4) * 0.001 - 0.001, timer->repeat);
    }
}

static void randomCalls(void) {
    for (int i = 0; i < RANDOM_TIMERS; i++)
        start(EV_DEFAULT, &timers[i], meddle, 0.001, 0.001);
    ev_run(EV_DEFAULT, 0);
}

/* As a busy server does: each pass pushes time-outs back, and fires a timer. */
static void serve(int passCount) {
    for (int i = 1; i < RANDOM_TIMERS; i++)
        start(EV_DEFAULT, &timers[i], count, 100, 100);
    for (int pass = 0; pass < passCount; pass++) {
        for (int i = 1; i < RANDOM_TIMERS; i++)
            ev_timer_again(EV_DEFAULT, &timers[i]);
        start(EV_DEFAULT, &timers[0], count, -1, 0);
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    }
}

static void busy(void) {
    serve(1000);
}

static void veryBusy(void) {
    serve(50000);
}

/* Arms a timer through dlsym. It never fires. */
static void byName(void) {
    void *address = dlsym(dlopen("libev.so.4", RTLD_LAZY), "ev_timer_start");
    ev_timer_init(&timers[1], count, 100, 0);
    ((void (*)(struct ev_loop *, ev_timer *))(uintptr_t)address)(EV_DEFAULT, &timers[1]);
    passes();
}

/* ---- The process around the loop ---- */

static void *runOwnLoop(void *firings) {
    struct ev_loop *loop = ev_loop_new(0);
    ev_timer timer;
    for (long i = 0; i < (long)firings; i++) {
        start(loop, &timer, count, 0.001, 0);
        ev_run(loop, 0);
    }
    ev_loop_destroy(loop);
    return NULL;
}

static void threads(void) {
    pthread_t first, second;
    pthread_create(&first, NULL, runOwnLoop, (void *)1);
    pthread_create(&second, NULL, runOwnLoop, (void *)2);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    runOwnLoop((void *)3);
    runOwnLoop((void *)4);
}

/* Each process fires the timer that was armed before the forks, and then as many as its number. */
static void workers(void) {
    start(EV_DEFAULT, &timers[0], count, 0.001, 0);
    int number = 2;
    while (number > 0 && fork() != 0)
        number--;
    ev_loop_fork(EV_DEFAULT);
    for (int i = 1; i <= number; i++)
        start(EV_DEFAULT, &timers[i], count, 0.002, 0);
    ev_run(EV_DEFAULT, 0);
    if (number > 0) _exit(0);
    while (wait(NULL) > 0) {
    }
}

/* Each child stops a timer. Two then fork again, and those children run the loop. */
static void brood(void) {
    start(EV_DEFAULT, &timers[0], count, 100, 0);
    start(EV_DEFAULT, &timers[1], count, -1, 0);
    for (int child = 0; child < 200; child++) {
        if (child == 100) start(EV_DEFAULT, &timers[2], count, 100, 0);
        if (fork() == 0) {
            ev_timer_stop(EV_DEFAULT, &timers[0]);
            if (child % 100 == 0 && fork() == 0) ev_run(EV_DEFAULT, EVRUN_NOWAIT);
            _exit(0);
        }
        wait(NULL);
    }
}

/* With Debian's default limit, and without root's right to pass it. */
static void locked(void) {
    struct rlimit limit = {8 << 20, 8 << 20};
    setrlimit(RLIMIT_MEMLOCK, &limit);
    if (getuid() == 0 && setuid(65534) != 0) exit(1);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) exit(1);
    serve(7000); /* More events than could be locked. */
    if (mlockall(MCL_CURRENT) != 0) exit(1);
}

/* As root it also gives up its files and its user, as servers do. */
static void confined(void) {
    if (daemon(0, 0) != 0) exit(1);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    if (getuid() == 0 && (chroot("/usr/share") != 0 || setuid(65534) != 0)) exit(1);
    runOwnLoop((void *)5);
}

static void announce(struct ev_loop *loop, ev_timer *timer, int events) {
    count(loop, timer, events);
    if (write(STDOUT_FILENO, "ready\n", 6) != 6) exit(1);
}

static void idle(void) {
    start(EV_DEFAULT, &timers[0], announce, 0.001, 0);
    start(EV_DEFAULT, &timers[1], count, 100, 0);
    ev_run(EV_DEFAULT, 0);
}

/* Its child fires one timer, and another once its standard input has ended. */
static void outlive(void) {
    if (fork() != 0) return;
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    start(EV_DEFAULT, &timers[0], count, 0.001, 0);
    ev_run(EV_DEFAULT, 0);
    while (getchar() != EOF) {
    }
    start(EV_DEFAULT, &timers[0], count, 0.001, 0);
    ev_run(EV_DEFAULT, 0);
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {{"calls", calls},       {"repeat", repeat},
                                         {"periodic", periodic}, {"due", cancelDue},
                                         {"by-hand", byHand},    {"suspend", suspend},
                                         {"passes", passes},     {"random", randomCalls},
                                         {"threads", threads},   {"workers", workers},
                                         {"confined", confined}, {"idle", idle},
                                         {"outlive", outlive},   {"invoker", ownInvoker},
                                         {"busy", busy},         {"very-busy", veryBusy},
                                         {"by-name", byName},    {"brood", brood},
                                         {"locked", locked},     {NULL, NULL}};
    return runScenario(scenarios, argc, argv);
}
