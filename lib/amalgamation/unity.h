/* A unity build includes this file after others. If one of those was a system header, the feature
 * macros below come too late, as the C library has already chosen what to declare. */
#if defined __linux__ && defined _FEATURES_H
#if defined __GLIBC__ ? !defined __USE_GNU : !defined _GNU_SOURCE
#define AE_FEATURE_MACROS_ARE_LATE
#endif
#endif

/* Its default choice lacks only a few names, which are declared below. A stricter one lacks too
 * much, and on a 32-bit system ppoll's symbol depends on the size of time_t. */
#if defined AE_FEATURE_MACROS_ARE_LATE && !defined __LP64__
#define AE_CANNOT_COMPILE
#elif defined AE_FEATURE_MACROS_ARE_LATE && !defined _DEFAULT_SOURCE && !defined _BSD_SOURCE
#define AE_CANNOT_COMPILE
#endif

#if defined AE_CANNOT_COMPILE
#error "Compile with -D_GNU_SOURCE, or include ae.c before any system header"
#elif defined AE_LOOP_IS_A_STAND_IN
#error "Compile with -DAE_COMPILING_AE_C, or include ae.c before ae.h"
#define AE_CANNOT_COMPILE
#elif defined AE_FEATURE_MACROS_ARE_LATE
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <time.h>
#ifndef F_SETSIG
#define F_SETSIG __F_SETSIG
#define F_GETSIG __F_GETSIG
#endif
int pipe2(int fds[2], int flags);
int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask);
#endif
