#include "hooks.h"
#include "log.h"
#include "objects.h"
#include "warn.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>

/* The ends of the array that DECLARE_FUNCTION fills. */
extern Function firstFunction[] __asm__("__start_functions") __attribute__((visibility("hidden")));
extern Function endOfFunctions[] __asm__("__stop_functions") __attribute__((visibility("hidden")));

/* An object that exports both is a copy of the library, and no mere wrapper around one function. */
static const char *const hallmarks[][2] = {
    [LIBEV] = {"ev_timer_start", "ev_version_major"},
    [LIBUV] = {"uv_timer_start", "uv_version"},
    [LIBEVENT] = {"event_get_version_number", "event_get_struct_event_size"}};

#define BUILT_IN "has that library built in. Use a build that is linked with the shared library"

typedef struct Copy {
    _Atomic uintptr_t start, end; /* Of its code. */
    const char *_Atomic path;
    const char *_Atomic obstacle; /* Why it has no hooks, or NULL. */
    _Atomic Library library;
    _Atomic bool wasNamed; /* In a warning. */
} Copy;

enum { MOST_COPIES = 32 };
static Copy copies[MOST_COPIES];
static _Atomic int copyCount;

typedef enum Verdict { UNEXAMINED, TRUSTED, IGNORED } Verdict;
static _Atomic Verdict verdicts[LIBRARY_COUNT];
static const char *hookedPaths[LIBRARY_COUNT];

/* ---- Hooking ---- */

static int rebindToHook(Object *object, size_t size, void *data) {
    (void)size;
    const Function *function = data;
    rebind(object, function->name, function->real, function->hook);
    return 0;
}

/* The export serves lazy binding, dlsym and later plug-ins. The rest is bound already. */
static bool placeHooks(const Object *object, Library library) {
    verdicts[library] = UNEXAMINED;
    hookedPaths[library] = object->dlpi_name;
    logForgetLibrary(library); /* It may have been loaded and unloaded before. */
    for (Function *function = firstFunction; function < endOfFunctions; function++) {
        if (function->library != library) continue;
        function->real = functionIn(object, function->name);
        if (!function->real || !function->hook) continue;
        if (!replaceExport(object, function->name, function->hook)) verdicts[library] = IGNORED;
        function->showsOwnCalls = rebind(object, function->name, function->real, function->hook);
        dl_iterate_phdr(rebindToHook, function);
    }
    return verdicts[library] != IGNORED;
}

static bool hasHooks(const Object *object, Library library) {
    for (const Function *function = firstFunction; function < endOfFunctions; function++)
        if (function->library == library && function->hook &&
            functionIn(object, function->name) == function->hook)
            return true;
    return false;
}

typedef struct Survey {
    int count;
    bool hasCopy[LIBRARY_COUNT];
} Survey;

/* Returns why the copy has no hooks, or NULL. A second copy gets none even after the first has been
 * unloaded, since its loops may be running by then. */
static const char *hookIfFirst(Survey *survey, const Object *object, Library library) {
    static bool hadSecond[LIBRARY_COUNT];
    hadSecond[library] |= survey->hasCopy[library];
    survey->hasCopy[library] = true;
    if (hasHooks(object, library)) return NULL;
    if (hadSecond[library])
        return "is a second copy of that library, and only the first is recorded";
    return placeHooks(object, library) ? NULL : "cannot be hooked: the system forbids mprotect";
}

static void addCopy(Survey *survey, const Object *object, Library library, AnyFunction code,
                    const char *obstacle) {
    const Elf64_Phdr *segment = segmentAround(object, (uintptr_t)code);
    if (!segment || survey->count == MOST_COPIES) return;
    /* Under RTLD_DEEPBIND its polls would go straight to the C library. */
    rebind(object, "epoll_wait", NULL, (AnyFunction)epoll_wait);
    rebind(object, "epoll_pwait", NULL, (AnyFunction)epoll_pwait);
    rebind(object, "poll", NULL, (AnyFunction)poll);
    rebind(object, "select", NULL, (AnyFunction)select);
    Copy *copy = &copies[survey->count++];
    copy->path = object->dlpi_name;
    copy->obstacle = obstacle;
    copy->library = library;
    copy->wasNamed = false;
    copy->start = object->dlpi_addr + segment->p_vaddr;
    copy->end = copy->start + segment->p_memsz;
}

static int surveyObject(Object *object, size_t size, void *survey) {
    (void)size;
    if (!object->dlpi_name[0]) return 0; /* The program's calls to itself are never seen. */
    for (Library library = LIBEV; library <= LIBEVENT; library++) {
        AnyFunction code = functionIn(object, hallmarks[library][1]);
        if (code && functionIn(object, hallmarks[library][0]))
            addCopy(survey, object, library, code, hookIfFirst(survey, object, library));
    }
    if (strstr(object->dlpi_name, "/uvloop/"))
        addCopy(survey, object, LIBUV, functionIn(object, "PyInit_loop"), BUILT_IN);
    return 0;
}

static int countLoads(Object *object, size_t size, void *loads) {
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

__attribute__((constructor(101))) static void surveyObjects(void) {
    static unsigned long long loads;
    unsigned long long earlierLoads = loads;
    int savedErrno = errno;
    dl_iterate_phdr(countLoads, &loads);
    if (loads != earlierLoads) {
        Survey survey = {0};
        dl_iterate_phdr(surveyObject, &survey);
        copyCount = survey.count;
    }
    errno = savedErrno;
}

/* The start-up code of every object calls this function of gprof's, if there is one. That is after
 * the object's references are bound and before its constructors run, under dlopen's lock. */
__attribute__((visibility("default"), alias("surveyObjects"))) void
onLoad(void) __asm__("__gmon_start__");

/* ---- Trust ---- */

static void refuse(Library library, const char *path, const char *obstacle) {
    warn("its loops on %s are not recorded, since %s %s", nameOfLibrary(library), path, obstacle);
}

/* Two threads may both examine the library. They agree, so there is no lock. */
bool isTrusted(Library library, FindObstacle *findObstacle, void *loop) {
    if (verdicts[library] == UNEXAMINED) {
        const char *obstacle = findObstacle(loop);
        if (obstacle) refuse(library, hookedPaths[library], obstacle);
        verdicts[library] = obstacle ? IGNORED : TRUSTED;
    }
    return verdicts[library] == TRUSTED;
}

void ignoreLibrary(Library library) {
    verdicts[library] = IGNORED;
}

bool noticePoll(const void *caller) {
    for (Copy *copy = copies; copy < copies + copyCount; copy++) {
        if ((uintptr_t)caller < copy->start || (uintptr_t)caller >= copy->end) continue;
        const char *obstacle = copy->obstacle;
        if (!obstacle && copy->library == LIBEVENT) return true;
        if (!obstacle && verdicts[copy->library] == UNEXAMINED) obstacle = BUILT_IN;
        if (obstacle && !atomic_exchange(&copy->wasNamed, true))
            refuse(copy->library, copy->path, obstacle);
        break;
    }
    return false;
}

char *besideRecorder(const char *name, char path[static PATH_MAX]) {
    Dl_info library;
    dladdr(copies, &library);
    int folderLength = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
    snprintf(path, PATH_MAX, "%.*s/%s", folderLength, library.dli_fname, name);
    return path;
}
