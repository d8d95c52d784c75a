/* ACE's heap and its hashed wheel, at their default sizes, in microseconds and with no lock.
 * bench-flags: -lACE */
#include "queue_adapter.h"

#include <ace/Null_Mutex.h>
#include <ace/Timer_Heap_T.h>
#include <ace/Timer_Wheel_T.h>

namespace {

struct Node {
    long id;
    bool isArmed;
};

/* What a queue calls as a timer goes through it. */
struct Upcall {
    void (*fire)(void *node) = nullptr;

    template <class Queue, class... Rest> int timeout(Queue &, Node *node, Rest &&...) {
        node->isArmed = false;
        fire(node);
        return 0;
    }
    template <class... Any> int registration(Any &&...) {
        return 0;
    }
    template <class... Any> int preinvoke(Any &&...) {
        return 0;
    }
    template <class... Any> int postinvoke(Any &&...) {
        return 0;
    }
    template <class... Any> int cancel_type(Any &&...) {
        return 0;
    }
    template <class... Any> int cancel_timer(Any &&...) {
        return 0;
    }
    template <class... Any> int deletion(Any &&...) {
        return 0;
    }
};

ACE_Time_Value timeOf(long long us) {
    return ACE_Time_Value(us / 1000000, us % 1000000);
}

template <class Queue> struct Adapter {
    static Queue &of(void *queue) {
        return *static_cast<Queue *>(queue);
    }
    static void *create(long long) {
        return new Queue;
    }
    static void destroy(void *queue) {
        delete &of(queue);
    }

    static void cancel(void *queue, void *node) {
        of(queue).cancel(static_cast<Node *>(node)->id);
        static_cast<Node *>(node)->isArmed = false;
    }

    /* ACE has no call that moves a timer. */
    static void arm(void *queue, void *node, long long deadline) {
        auto *own = static_cast<Node *>(node);
        if (own->isArmed) cancel(queue, node);
        ACE_Time_Value time = timeOf(deadline / 1000 + (deadline % 1000 > 0));
        *own = {of(queue).schedule(own, nullptr, time), true};
    }

    static long long next(void *queue) {
        if (of(queue).is_empty()) return LLONG_MAX;
        const ACE_Time_Value &time = of(queue).earliest_time();
        return (time.sec() * 1000000LL + time.usec()) * 1000;
    }

    static void expire(void *queue, long long now, void (*fire)(void *node)) {
        of(queue).upcall_functor().fire = fire;
        of(queue).expire(timeOf(now / 1000));
    }

    static aeQueueAdapter named(const char *name, const aeQueueAdapter *another) {
        return {name,
                "ACE " BENCH_PACKAGE_VERSION,
                sizeof(Node),
                1000,
                create,
                destroy,
                arm,
                cancel,
                next,
                expire,
                0,
                another};
    }
};

} // namespace

const aeQueueAdapter *aeDescribeQueue(void) {
    using Heap = ACE_Timer_Heap_T<Node *, Upcall, ACE_Null_Mutex>;
    using Wheel = ACE_Timer_Wheel_T<Node *, Upcall, ACE_Null_Mutex>;
    static const aeQueueAdapter wheel = Adapter<Wheel>::named("ace-wheel", nullptr);
    static const aeQueueAdapter heap = Adapter<Heap>::named("ace-heap", &wheel);
    return &heap;
}
