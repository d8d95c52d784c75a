/* These macros take the same values as the options of the meson build:
 *
 *   -DAETIMERS_CLOCK=cached         Or precise, the default.
 *   -DAETIMERS_POLLER=select        Or epoll, kqueue, evport, or auto, the default.
 *   -DAETIMERS_ENVIRONMENT=false    Ignore AE_TIMER, AE_TRACE and their kin.
 *   -DAETIMERS_KERNEL_TIMER=true    Give each loop a timerfd, so that polls need no time-out.
 *   -DAETIMERS_TRACE=false          Leave the recorder out.
 *   -DAETIMERS_GRANULARITY=50000    Sleeps round up to this many nanoseconds, and not to 1 ms.
 *   -DAETIMERS_COUNT_WORK=true      Count the strategies' work in aeTimerWork.
 *   -DAETIMERS_EXTRA_TIMER=true     Add the strategy aeTimerExtra, from a file that you link.
 *   -D'AETIMERS_EXTRA_TIMERS(X)=X("name", symbol) ...'    The same, for several.
 *
 * Together, these two name the program's functions that stand in for malloc and free:
 *
 *   -DAETIMERS_ALLOCATE=zmalloc -DAETIMERS_RELEASE=zfree
 */
#ifndef AETIMERS_CLOCK
#define AETIMERS_CLOCK precise
#endif
#ifndef AETIMERS_POLLER
#define AETIMERS_POLLER auto
#endif
/* Numbers, since in a unity build <stdbool.h> may have made expressions of true and false. */
#ifndef AETIMERS_ENVIRONMENT
#define AETIMERS_ENVIRONMENT AE_HAS_OPTIONAL_PARTS
#endif
#ifndef AETIMERS_TRACE
#define AETIMERS_TRACE AE_HAS_OPTIONAL_PARTS
#endif
#ifndef AETIMERS_KERNEL_TIMER
#define AETIMERS_KERNEL_TIMER 0
#endif
#ifndef AETIMERS_COUNT_WORK
#define AETIMERS_COUNT_WORK 0
#endif
#ifndef AETIMERS_EXTRA_TIMER
#define AETIMERS_EXTRA_TIMER 0
#endif

#define AE_CLOCK_precise 1
#define AE_CLOCK_cached 2
#if !AE_JOIN(AE_CLOCK_, AETIMERS_CLOCK)
#error "AETIMERS_CLOCK must be precise or cached"
#elif AE_JOIN(AE_CLOCK_, AETIMERS_CLOCK) == AE_CLOCK_cached
#define AE_DEFAULT_CLOCK AE_CLOCK_CACHED
#endif

#define AE_POLLER_evport 1
#define AE_POLLER_epoll 2
#define AE_POLLER_kqueue 3
#define AE_POLLER_select 4
#if defined __sun
#define AE_POLLER_auto AE_POLLER_evport
#elif defined __linux__
#define AE_POLLER_auto AE_POLLER_epoll
#elif defined __APPLE__ || defined __FreeBSD__ || defined __NetBSD__ || defined __OpenBSD__ ||     \
    defined __DragonFly__
#define AE_POLLER_auto AE_POLLER_kqueue
#else
#define AE_POLLER_auto AE_POLLER_select
#endif
#define AE_POLLER AE_JOIN(AE_POLLER_, AETIMERS_POLLER)
#if !AE_POLLER
#error "AETIMERS_POLLER must be auto, epoll, kqueue, evport or select"
#endif

#define AE_SWITCH_false 1
#define AE_SWITCH_true 2
#define AE_SWITCH_0 AE_SWITCH_false
#define AE_SWITCH_1 AE_SWITCH_true
#if !AE_JOIN(AE_SWITCH_, AETIMERS_ENVIRONMENT) || !AE_JOIN(AE_SWITCH_, AETIMERS_COUNT_WORK) ||     \
    !AE_JOIN(AE_SWITCH_, AETIMERS_EXTRA_TIMER)
#error "AETIMERS_ENVIRONMENT, AETIMERS_COUNT_WORK and AETIMERS_EXTRA_TIMER must be true or false"
#endif
#if !AE_JOIN(AE_SWITCH_, AETIMERS_TRACE)
#error "AETIMERS_TRACE must be true or false"
#endif
#if !AE_JOIN(AE_SWITCH_, AETIMERS_KERNEL_TIMER)
#error "AETIMERS_KERNEL_TIMER must be true or false"
#endif
#define AE_IS_ON(option) (AE_JOIN(AE_SWITCH_, option) == AE_SWITCH_true)
#if AE_IS_ON(AETIMERS_ENVIRONMENT)
#define AE_WITH_ENVIRONMENT
#endif
#if AE_IS_ON(AETIMERS_TRACE)
#define AE_WITH_TRACE
#endif
#if !AE_HAS_OPTIONAL_PARTS && (defined AE_WITH_ENVIRONMENT || defined AE_WITH_TRACE)
#error "AETIMERS_ENVIRONMENT and AETIMERS_TRACE cannot be true in a file that was made with --only"
#endif
#if AE_IS_ON(AETIMERS_KERNEL_TIMER)
#define AE_DEFAULT_KERNEL_TIMER true
#endif
#if AE_IS_ON(AETIMERS_COUNT_WORK)
#define AE_COUNT_WORK
#endif
#if defined AETIMERS_EXTRA_TIMERS
#define AE_OUTSIDE_STRATEGIES(X) AETIMERS_EXTRA_TIMERS(X)
#elif AE_IS_ON(AETIMERS_EXTRA_TIMER)
#define AE_OUTSIDE_STRATEGIES(X) X(NULL, aeTimerExtra)
#endif

/* An outside strategy may need what the files shared. */
#ifdef AE_OUTSIDE_STRATEGIES
#undef AE_LOCAL
#define AE_LOCAL
#endif

/* Tells a dialect's ae.h that the whole of struct aeEventLoop follows. */
#ifndef AE_COMPILING_AE_C
#define AE_COMPILING_AE_C
#endif
