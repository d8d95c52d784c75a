/* aeStartTrace and aeStopTrace. tests/trace has the rest of the recorder. */
#include "probes.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[64], path[PATH_MAX];

static void makeFolder(void) {
    snprintf(folder, sizeof folder, "/tmp/ae-live-trace-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/trace.csv", folder);
}

static void writeFile(const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Removes the file and its folder. In the text, each probe's id has become its name. */
static const char *takeFile(void) {
    static char text[4096];
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    size_t length = 0;
    for (char line[128]; fgets(line, sizeof line, file) && length < sizeof text / 2;) {
        char *cell = strstr(line, ",t"), *rest = NULL;
        long long id = cell ? strtoll(cell + 2, &rest, 10) : -1;
        for (char name = 'A'; cell && name <= 'H'; name++) {
            if (!timer(name)->name || timer(name)->id != id) continue;
            cell[1] = name;
            memmove(cell + 2, rest, strlen(rest) + 1);
            break;
        }
        length += (size_t)snprintf(text + length, sizeof text - length, "%s", line);
    }
    ck_assert(fclose(file) == 0 && unlink(path) == 0 && rmdir(folder) == 0);
    return text;
}

#define ASSERT_ROWS(rows)                                                                          \
    ck_assert_str_eq(takeFile(),                                                                   \
                     "# aetimers trace format 1\ntime_ns,id,delay_ns,event\n0,,,start\n" rows)

static void startTrace(Timer *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeStartTrace(loop, path));
}

static void stopTrace(Timer *self) {
    AE_NOTUSED(self);
    ASSERT_OK(aeStopTrace(loop));
}

TEST(aTraceStartsWithTheLiveTimersInTheOrderOfTheirArming, VIRTUAL) {
    makeFolder();
    armAt('A', 50);
    armAt('B', 30);
    armAt('C', 5);
    cancel(armWithFinalizer('D', 1));
    ASSERT_OK(aeResetTimeEventAt(loop, timer('A')->id, 30));
    elapse(10);
    startTrace(NULL);
    elapse(20);
    passWithoutWaiting();
    stopTrace(NULL);
    arm('E', 1);
    ASSERT_RAN("CBAd");
    ASSERT_ROWS("0,B,20,create\n0,C,-5,create\n0,A,20,create\n"
                "20,,,phase\n20,C,,fire\n20,C,,end\n20,B,,fire\n20,B,,end\n20,A,,fire\n20,A,,end\n"
                "20,,,stop\n");
}

TEST(aTraceThatStartsInAPhaseShowsOnlyTheResultsOfThatPhase, VIRTUAL) {
    makeFolder();
    arm('A', 0)->whenFired = startTrace;
    timer('A')->returns = 1;
    arm('B', 0);
    arm('C', 0)->whenFired = cancel;
    pass();
    timer('A')->whenFired = NULL;
    pass();
    stopTrace(NULL);
    ASSERT_ROWS("0,A,0,create\n0,B,0,create\n0,C,0,create\n"
                "0,A,1000000,reset\n0,B,,delete\n0,C,,delete\n"
                "0,,,search\n1000000,,,phase\n1000000,A,,fire\n1000000,A,1000000,rearm\n"
                "1000000,,,stop\n");
}

static void startAndNest(Timer *self) {
    startTrace(self);
    passWithoutWaiting();
}

TEST(tiesThatAreAlreadyDueKeepTheirOrderInATrace, VIRTUAL) {
    makeFolder();
    armAt('C', 1)->whenFired = startAndNest;
    armAt('A', 2);
    armAt('B', 2);
    ASSERT_OK(aeResetTimeEventAt(loop, timer('A')->id, 2));
    elapse(2);
    pass();
    stopTrace(NULL);
    ASSERT_ROWS("0,C,-1,create\n0,B,0,create\n0,A,0,create\n0,,,phase\n"
                "0,B,,fire\n0,B,,end\n0,A,,fire\n0,A,,end\n0,C,,delete\n0,,,stop\n");
}

static void startResetAndNest(Timer *self) {
    startTrace(self);
    ASSERT_OK(aeResetTimeEventAt(loop, self->id, 0));
    passWithoutWaiting();
}

/* To a replay A is not running, so the nested phase ends it, and it must be armed once more. */
TEST(aPhaseNestedInTheCallbackThatStartedTheTraceIsRecorded, VIRTUAL) {
    makeFolder();
    arm('A', 0)->whenFired = startResetAndNest;
    timer('A')->returns = 1;
    arm('B', 0);
    pass();
    stopTrace(NULL);
    ASSERT_ROWS("0,A,0,create\n0,B,0,create\n0,A,0,reset\n"
                "0,,,phase\n0,B,,fire\n0,B,,end\n0,A,0,reset\n0,,,stop\n");
}

TEST(aTraceThatStopsInAPhaseLeavesThatPhaseOut, VIRTUAL) {
    makeFolder();
    startTrace(NULL);
    arm('A', 0);
    arm('B', 0)->whenFired = stopTrace;
    arm('C', 0);
    pass();
    ASSERT_RAN("ABC");
    ASSERT_ROWS("0,A,0,create\n0,B,0,create\n0,C,0,create\n0,,,search\n0,,,stop\n");
}

static void cancelC(aeEventLoop *observed, const aeCallbackReport *report, void *data) {
    AE_NOTUSED(report), AE_NOTUSED(data);
    aeDeleteTimeEvent(observed, timer('C')->id);
}

TEST(whatAnObserverDoesIsRecordedInsideTheCallback, VIRTUAL) {
    makeFolder();
    aeSetObserver(loop, cancelC, NULL);
    arm('A', 0);
    arm('C', 0);
    startTrace(NULL);
    passWithoutWaiting();
    deleteLoop();
    ASSERT_ROWS("0,A,0,create\n0,C,0,create\n0,,,phase\n0,A,,fire\n0,C,,delete\n0,A,,end\n"
                "0,,,stop\n");
}

TEST(aTraceNeverReplacesAFilesContent, VIRTUAL | ONCE) {
    makeFolder();
    writeFile("precious\n");
    arm('A', 1);
    long long bytes = aeGetCounter(loop, AE_COUNTER_BYTES);
    ASSERT_FAILS(aeStartTrace(loop, path), EEXIST);
    ASSERT_FAILS(aeStopTrace(loop), EINVAL);
    ck_assert_int_eq(aeGetCounter(loop, AE_COUNTER_BYTES), bytes);
    ck_assert_str_eq(takeFile(), "precious\n");
}

TEST(aTraceMayGoIntoAnEmptyFile, VIRTUAL | ONCE) {
    makeFolder();
    writeFile("");
    startTrace(NULL);
    ASSERT_FAILS(aeStartTrace(loop, folder), EBUSY);
    stopTrace(NULL);
    ASSERT_ROWS("0,,,stop\n");
}

TEST(eachTraceInAFolderGetsANewFile, VIRTUAL | ONCE) {
    makeFolder();
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(aeStartTrace(loop, folder));
        stopTrace(NULL);
    }
    snprintf(path, sizeof path, "%s/trace-*.csv", folder);
    glob_t found;
    ck_assert(glob(path, 0, NULL, &found) == 0 && found.gl_pathc == 2);
    ck_assert_int_eq(unlink(found.gl_pathv[0]), 0);
    snprintf(path, sizeof path, "%s", found.gl_pathv[1]);
    globfree(&found);
    ASSERT_ROWS("0,,,stop\n");
}

TEST(aPathThatCannotHoldATraceIsRefused, VIRTUAL | ONCE) {
    makeFolder();
    ASSERT_FAILS(aeStartTrace(loop, NULL), EINVAL);
    ASSERT_FAILS(aeStartTrace(loop, ""), ENOENT);
    ck_assert_int_eq(mkfifo(path, 0600), 0); /* Opening it would wait for a reader. */
    ASSERT_FAILS(aeStartTrace(loop, path), EEXIST);
    ck_assert(unlink(path) == 0 && rmdir(folder) == 0);
    ASSERT_FAILS(aeStartTrace(loop, path), ENOENT);
    memset(path, 'x', sizeof path - 1);
    ASSERT_FAILS(aeStartTrace(loop, path), ENAMETOOLONG);
}
