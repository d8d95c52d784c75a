/* Just enough of libev for one timer, so that a test can choose how the library is built. */
#include <ev.h>
#include <poll.h>
#include <stddef.h>

struct ev_loop {
    ev_timer *timer;
    ev_tstamp now;
    unsigned iteration;
};

int ev_version_major(void) {
    return 4;
}

struct ev_loop *ev_loop_new(unsigned flags) {
    static struct ev_loop only = {.now = 1000};
    (void)flags;
    return &only;
}

unsigned ev_iteration(struct ev_loop *loop) {
    return loop->iteration;
}

ev_tstamp ev_timer_remaining(struct ev_loop *loop, ev_timer *w) {
    return w->at - (w->active ? loop->now : 0);
}

void ev_timer_start(struct ev_loop *loop, ev_timer *w) {
    w->at += loop->now;
    w->active = 1;
    if (!loop->timer) loop->timer = w;
}

void ev_timer_stop(struct ev_loop *loop, ev_timer *w) {
    w->at -= loop->now;
    w->active = 0;
}

void ev_timer_again(struct ev_loop *loop, ev_timer *w) {
    w->at = loop->now + w->repeat;
}

void ev_feed_event(struct ev_loop *loop, void *w, int revents) {
    (void)loop, (void)w, (void)revents;
}

int ev_run(struct ev_loop *loop, int flags) {
    poll(NULL, 0, 0);
    loop->iteration++;
    loop->now = loop->timer->at + 1;
    ev_timer_stop(loop, loop->timer);
    ev_feed_event(loop, loop->timer, EV_TIMER);
    return flags;
}
