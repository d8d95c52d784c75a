/* Puts hooks in the place of an event library's functions.
 *
 * The recorder exports none of their names, since it would then seem to be that library in a
 * program that has none, and would take the calls of all copies in one that has two. It lets the
 * dynamic linker bind every call as usual, and then redirects those that lead to the first copy. */
#ifndef AETIMERS_RECORDER_HOOKS_H
#define AETIMERS_RECORDER_HOOKS_H

#include "../spool.h"

#include <limits.h>
#include <stdbool.h>

/* A preloaded library's thread-local variables can lie in the block that each thread starts with.
 * Using one then needs no call to the dynamic linker. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef void (*AnyFunction)(void);

typedef struct Function {
    const char *name;
    AnyFunction hook, real;
    Library library;
    /* The library calls it through the dynamic linker, and so reaches the hook. One that was linked
     * with -Bsymbolic-functions does not. */
    bool showsOwnCalls;
} Function;

/* After DECLARE_REAL(library, name), REAL(name) is the library's own function, or NULL. After
 * DECLARE_HOOK, calls to it go to hooked_name too. The linker gathers these into one array. */
#define REAL(name) ((__typeof__(&(name)))function_##name.real)
#define SHOWS_OWN_CALLS(name) function_##name.showsOwnCalls
#define DECLARE_FUNCTION(library, name, hook)                                                      \
    __attribute__((used, section("functions"), aligned(8))) static Function function_##name = {    \
        #name, (AnyFunction)(hook), NULL, library, false}
#define DECLARE_REAL(library, name) DECLARE_FUNCTION(library, name, 0)
#define DECLARE_HOOK(library, name)                                                                \
    static __typeof__(name) hooked_##name;                                                         \
    DECLARE_FUNCTION(library, name, hooked_##name)

/* Returns NULL, or what is wrong with the library, as in "is not version 4". */
typedef const char *FindObstacle(void *loop);

/* The cure for a library that is only built in the wrong way. */
#define USE_OWN_BUILD                                                                              \
    ". Build the same release with a plain ./configure && make, and name its .so file in "         \
    "LD_PRELOAD (see docs/recording.md)"
#define HIDES_OWN_CALLS                                                                            \
    "hides its calls to itself, as Ubuntu's -Bsymbolic-functions makes it do" USE_OWN_BUILD

/* The hooks read a library's structures, and count on the order of its calls, so they touch nothing
 * until this is true. The first call examines the library, and warns if it cannot be recorded. */
bool isTrusted(Library library, FindObstacle *findObstacle, void *loop);
/* From now on the library's hooks only pass their calls on, and no warning is given. */
void ignoreLibrary(Library library);

/* The code at `caller` is about to poll. Warns if that is a library's loop which the hooks miss.
 * Returns whether it is that of the hooked libevent. */
bool noticePoll(const void *caller);

/* libuv and libevent have no call that marks a pass, so libc.c tells them of this thread's polls.
 */
void libuvSeesPoll(int epollFd);
void libeventSeesPoll(void);
/* The code at `caller` asks for a clock's resolution, as Python does when it makes a loop. */
void asyncioSeesClockQuery(const void *caller);

/* Fills `path` with that of a file in the folder of this library, and returns it. */
char *besideRecorder(const char *name, char path[static PATH_MAX]);

#endif
