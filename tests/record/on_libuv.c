#include "scenario.h"

#include <dlfcn.h>
#include <unistd.h>
#include <uv.h>

static uv_timer_t timers[RANDOM_TIMERS];

static void run(void) {
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void count(uv_timer_t *timer) {
    (void)timer;
    fired++;
}

static void calls(void) {
    uv_timer_t *timer = &timers[0];
    uv_timer_again(timer);
    uv_timer_start(timer, NULL, 1, 0);
    uv_timer_start(timer, count, 100000, 0);
    uv_timer_again(timer);
    uv_timer_start(timer, count, 101000, 102000);
    uv_timer_again(timer);
    uv_timer_stop(timer);
    uv_timer_stop(timer);
    uv_timer_set_repeat(timer, 103000);
    uv_timer_again(timer);
    uv_close((uv_handle_t *)timer, NULL);
    uv_timer_start(timer, count, 1, 0);
    uv_timer_start(&timers[1], count, UINT64_MAX, 0);
    uv_timer_start(&timers[1], count, 2, 0);
    run();
}

static void stopAtThird(uv_timer_t *timer) {
    if (++fired == 3) uv_timer_stop(timer);
}

static void repeat(void) {
    uv_timer_start(&timers[0], stopAtThird, 1, 2);
    run();
}

static void stopSecond(uv_timer_t *timer) {
    count(timer);
    uv_timer_stop(&timers[1]);
}

static void cancelDue(void) {
    uv_timer_start(&timers[0], stopSecond, 1, 0);
    uv_timer_start(&timers[1], count, 2, 0);
    usleep(10000);
    run();
}

static void restartAtOnce(uv_timer_t *timer) {
    if (++fired < 3) uv_timer_start(timer, restartAtOnce, 0, 0);
}

static void zeroDelay(void) {
    uv_timer_start(&timers[0], restartAtOnce, 0, 0);
    run();
}

static void stopPolling(uv_fs_poll_t *poll, int status, const uv_stat_t *old,
                        const uv_stat_t *new) {
    (void)status, (void)old, (void)new;
    uv_unref((uv_handle_t *)poll);
}

static void ownTimer(void) {
    static uv_fs_poll_t poll;
    uv_fs_poll_init(uv_default_loop(), &poll);
    uv_fs_poll_start(&poll, stopPolling, "", 100000);
    run();
    uv_fs_poll_stop(&poll);
}

static void passes(void) {
    uv_timer_start(&timers[0], count, 100000, 0);
    for (int i = 0; i < 7; i++)
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
}

/* Arms a timer through dlsym. It never fires. */
static void byName(void) {
    void *address = dlsym(dlopen("libuv.so.1", RTLD_LAZY), "uv_timer_start");
    ((__typeof__(&uv_timer_start))(uintptr_t)address)(&timers[1], count, 100000, 0);
    passes();
}

static void meddle(uv_timer_t *self);

static void changeOneTimer(void) {
    uv_timer_t *timer = &timers[randomBelow(RANDOM_TIMERS)];
    int choice = randomBelow(8);
    if (choice == 0) uv_update_time(uv_default_loop());
    if (choice == 1 || choice == 2) uv_timer_stop(timer);
    if (choice == 2 || choice == 3) uv_timer_again(timer);
    if (choice > 3) uv_timer_start(timer, meddle, randomBelow(4), randomBelow(3));
}

static void meddle(uv_timer_t *self) {
    count(self);
    for (int i = 0; i < 4; i++)
        changeOneTimer();
}

static void meddleBeforePoll(uv_prepare_t *prepare) {
    changeOneTimer();
    if (fired >= RANDOM_FIRINGS) uv_stop(prepare->loop);
}

static void randomCalls(void) {
    static uv_prepare_t prepare;
    uv_prepare_init(uv_default_loop(), &prepare);
    uv_prepare_start(&prepare, meddleBeforePoll);
    for (int i = 0; i < RANDOM_TIMERS; i++)
        uv_timer_start(&timers[i], meddle, 1, 1);
    while (fired < RANDOM_FIRINGS / 2)
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    run();
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        {"calls", calls},        {"repeat", repeat},      {"due", cancelDue},
        {"zero", zeroDelay},     {"own-timer", ownTimer}, {"passes", passes},
        {"random", randomCalls}, {"by-name", byName},     {NULL, NULL}};
    for (int i = 0; i < RANDOM_TIMERS; i++)
        uv_timer_init(uv_default_loop(), &timers[i]);
    return runScenario(scenarios, argc, argv);
}
