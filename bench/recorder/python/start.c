/* Has Python run asyncio_timers.py as it makes its first loop, which asks for the resolution of its
 * clock. That needs no PYTHONPATH and no `site`, either of which a program may replace. */
#include "../preload/log.h"
#include "../preload/objects.h"
#include "../preload/warn.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* What we use of Python's C API, which is the same from 3.4 on. Its headers are often missing. */
typedef struct PyObject *Value;
typedef struct Method {
    const char *name;
    Value (*function)(Value self, Value arguments);
    int flags;
    const char *manual;
} Method;
enum { TAKES_TUPLE = 1, WHOLE_FILE = 257 };
int PyArg_ParseTuple(Value, const char *, ...);
Value PyCFunction_NewEx(Method *, Value, Value);
Value PyDict_GetItemString(Value, const char *);
void PyErr_Clear(void);
Value PyEval_GetBuiltins(void);
int PyGILState_Check(void);
Value PyImport_GetModuleDict(void);
int PyObject_HasAttrString(Value, const char *);
Value PyRun_FileExFlags(FILE *, const char *, int, Value, Value, int, void *);
Value Py_BuildValue(const char *, ...);
int Py_IsInitialized(void);
#define CALL(object, name) ((__typeof__(&(name)))functionIn(object, #name))

static __typeof__(&PyArg_ParseTuple) parseArguments;
static __typeof__(&Py_BuildValue) buildValue;

/* log_event(loop, kind, timer, now, delay) takes ids and seconds. Kind 0 starts the loop anew. */
static Value logFromPython(Value self, Value arguments) {
    (void)self;
    unsigned long loop, timer;
    int kind;
    double now, delay;
    if (!parseArguments(arguments, "kikdd", &loop, &kind, &timer, &now, &delay)) return NULL;
    if (kind == EVENT_NONE)
        logForget((void *)loop);
    else
        logEvent(logOf((void *)loop, ASYNCIO), (EventKind)kind, (void *)timer, nanosecondsOf(now),
                 nanosecondsOf(delay));
    return buildValue("");
}

static void runScript(const Object *python) {
    static Method method = {"log_event", logFromPython, TAKES_TUPLE, NULL};
    char path[PATH_MAX];
    FILE *script = fopen(besideRecorder("asyncio_timers.py", path), "re");
    if (!script) {
        warn("its loops on asyncio are not recorded: %s: %s", path, strerror(errno));
        return;
    }
    parseArguments = CALL(python, PyArg_ParseTuple);
    buildValue = CALL(python, Py_BuildValue);
    Value names = buildValue("{sssOsN}", "__name__", "asyncio_timers", "__builtins__",
                             CALL(python, PyEval_GetBuiltins)(), method.name,
                             CALL(python, PyCFunction_NewEx)(&method, NULL, NULL));
    if (!names || !CALL(python, PyRun_FileExFlags)(script, path, WHOLE_FILE, names, names, 0, NULL))
        warn("its loops on asyncio are not recorded: %s failed in this Python", path);
    CALL(python, PyErr_Clear)();
    fclose(script);
}

/* On entry `dlpi_addr` is the address to look for. */
static int takeIfAround(Object *object, size_t size, void *data) {
    (void)size;
    Object *wanted = data;
    if (!segmentAround(object, wanted->dlpi_addr)) return 0;
    *wanted = *object;
    return 1;
}

void asyncioSeesClockQuery(const void *caller) {
    Object python = {.dlpi_addr = (uintptr_t)caller};
    if (!dl_iterate_phdr(takeIfAround, &python) || !CALL(&python, PyGILState_Check) ||
        !CALL(&python, Py_IsInitialized)() || !CALL(&python, PyGILState_Check)())
        return;
    int savedErrno = errno;
    Value modules = CALL(&python, PyImport_GetModuleDict)();
    Value module = CALL(&python, PyDict_GetItemString)(modules, "asyncio.base_events");
    __typeof__(&PyObject_HasAttrString) has = CALL(&python, PyObject_HasAttrString);
    if (module && has(module, "BaseEventLoop") && !has(module, "_is_recorded")) runScript(&python);
    errno = savedErrno;
}
