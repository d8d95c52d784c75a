/* The binary heap behind Asio's timers, without the reactor or its lock. */
#include "queue_adapter.h"

#include <asio/detail/timer_queue.hpp>
#include <utility>

namespace {

using asio::detail::op_queue;
using asio::detail::operation;

long long nowNs;

/* The queue only passes a duration's "microseconds" on, so nanoseconds keep it exact. */
struct Clock {
    using time_type = long long;
    struct duration_type {
        long long ns;
        long long ticks() const {
            return ns;
        }
        long long total_microseconds() const {
            return ns;
        }
        long long total_milliseconds() const {
            return ns;
        }
    };
    static time_type now() {
        return nowNs;
    }
    static bool less_than(time_type a, time_type b) {
        return a < b;
    }
    static duration_type subtract(time_type a, time_type b) {
        return {a - b};
    }
    static duration_type to_posix_duration(duration_type duration) {
        return duration;
    }
};

using Queue = asio::detail::timer_queue<Clock>;

/* A program's wait is allocated at each arming. Here it lies in the node, which spares that. */
struct Node : asio::detail::wait_op {
    Node() : wait_op(nullptr) {}
    Queue::per_timer_data timer;
};

struct Record {
    alignas(Node) char node[sizeof(Node)];
    bool isBuilt;
};

void *create(long long now) {
    nowNs = now;
    return new Queue;
}

void destroy(void *queue) {
    delete static_cast<Queue *>(queue);
}

void cancel(void *queue, void *node) {
    op_queue<operation> cancelled;
    static_cast<Queue *>(queue)->cancel_timer(static_cast<Node *>(node)->timer, cancelled);
    cancelled.pop();
}

/* As expires_at and async_wait do it. */
void arm(void *queue, void *node, long long deadline) {
    if (!std::exchange(static_cast<Record *>(node)->isBuilt, true)) new (node) Node;
    cancel(queue, node);
    auto *own = static_cast<Node *>(node);
    static_cast<Queue *>(queue)->enqueue_timer(deadline, own->timer, own);
}

long long next(void *queue) {
    auto *own = static_cast<Queue *>(queue);
    return own->empty() ? LLONG_MAX : nowNs + own->wait_duration_usec(LONG_MAX);
}

void expire(void *queue, long long now, void (*fire)(void *node)) {
    nowNs = now;
    op_queue<operation> due;
    static_cast<Queue *>(queue)->get_ready_timers(due);
    while (operation *wait = due.front()) {
        due.pop();
        fire(static_cast<Node *>(wait));
    }
}

} // namespace

const aeQueueAdapter *aeDescribeQueue(void) {
    static const aeQueueAdapter adapter = {"asio-heap",
                                           "Asio " BENCH_PACKAGE_VERSION,
                                           sizeof(Record),
                                           0,
                                           create,
                                           destroy,
                                           arm,
                                           cancel,
                                           next,
                                           expire,
                                           0,
                                           nullptr};
    return &adapter;
}
