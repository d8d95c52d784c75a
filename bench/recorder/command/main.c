/* ae-record runs the user's command with the recording library preloaded, and then writes the
 * traces. bench/record starts it, once it has checked its flags and built the recorder:
 *
 *     ae-record PRELOAD_LIBRARY OUT_FOLDER MAX_BYTES COMMAND...
 */
#include "collect.h"
#include "escapes.h"
#include "process.h"
#include "support.h"
#include "warnings.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The shortest row is "0,,,phase" and a line end. */
enum { SHORTEST_ROW_BYTES = 10 };
/* After this long we say what is amiss, rather than let the user load a server in vain. */
enum { PATIENCE_MS = 3000 };
/* A process that escapes the recorder is named if it lives this long, however late it starts. */
enum { LONGEST_SEARCH_GAP_MS = 3000 };

static Recording current;
static bool hasLostPatience;

static void prependTo(const char *variable, const char *value) {
    const char *old = getenv(variable);
    char *joined = old && *old ? formatted("%s:%s", value, old) : formatted("%s", value);
    setenv(variable, joined, 1);
    free(joined);
}

static void preload(char *library) {
    /* A space separates the entries of LD_PRELOAD, but not those of LD_LIBRARY_PATH. */
    char *slash = strrchr(library, '/');
    if (strchr(library, ' ') && slash) {
        *slash = '\0';
        prependTo("LD_LIBRARY_PATH", library);
        library = slash + 1;
    }
    prependTo("LD_PRELOAD", library);
    /* Without this, a program built with AddressSanitizer refuses to start, since our library is
     * loaded before the sanitizer's. */
    prependTo("ASAN_OPTIONS", "verify_asan_link_order=0");
}

static void removeWorkFolders(const Recording *recording) {
    unlink(recording->spoolPath);
    rmdir(recording->dropFolder);
    rmdir(recording->workFolder);
}

static char *makeFolderIn(const Recording *recording, const char *parent, const char *prefix,
                          mode_t mode) {
    char *folder = parent ? formatted("%s/%sXXXXXX", parent, prefix) : NULL;
    if (!folder || !mkdtemp(folder) || chmod(folder, mode) != 0)
        fail("cannot write in %s: %s", recording->folder, strerror(errno));
    return folder;
}

static void makeWorkFolders(Recording *recording) {
    /* The paths are absolute, since the program may change its directory. */
    char *folder = realpath(recording->folder, NULL);
    recording->workFolder = makeFolderIn(recording, folder, WORK_FOLDER_PREFIX, 0711);
    recording->dropFolder = makeFolderIn(recording, recording->workFolder, "", S_ISVTX | 0733);
    free(folder);
}

static void startRecording(Recording *recording) {
    listenForWarnings();
    makeWorkFolders(recording);

    /* More than half of the events become rows, so this many are enough to fill a trace. */
    uint64_t maxEvents = 2 * (recording->maxBytes / SHORTEST_ROW_BYTES);
    if (maxEvents > AE_TRACE_MOST_LINES) maxEvents = AE_TRACE_MOST_LINES;
    recording->spoolPath = formatted("%s/spool", recording->dropFolder);
    if (!spoolCreate(&recording->spool, recording->spoolPath, maxEvents)) {
        int cause = errno;
        removeWorkFolders(recording);
        fail("cannot write in %s: %s", recording->folder, strerror(cause));
    }

    char *limit = formatted("%llu", (unsigned long long)recording->maxBytes);
    setenv(SPOOL_VARIABLE, recording->spoolPath, 1);
    setenv("AE_TRACE", recording->dropFolder, 1);
    setenv("AE_TRACE_OPTIONAL", recording->dropFolder, 1);
    setenv("AE_TRACE_MAX_BYTES", limit, 1);
    free(limit);
}

/* A program on aetimers records itself, even if it is static. */
static void searchForEscapes(void) {
    if (!hasNativeTrace(&current)) warnOfEscapes(getpid());
}

static bool hasSeenLoop(void) {
    return current.spool.header->chunksTaken > 1 || hasNativeTrace(&current);
}

static void warnOfStrangers(void) {
    const struct Stranger *strangers = current.spool.header->strangers;
    for (const struct Stranger *each = strangers; each < strangers + MOST_STRANGERS; each++)
        if (each->isTaken)
            warn("%.*s: its event loop is not recorded: %s", NAME_BYTES, each->name,
                 whyNoLoopIsSeen(1));
}

static void watchCommand(int64_t elapsedMs) {
    static int64_t nextSearchMs = 200;
    static bool isWaitingForLoop;
    receiveWarnings();
    if (elapsedMs >= nextSearchMs) {
        searchForEscapes();
        nextSearchMs = elapsedMs + MIN(elapsedMs, LONGEST_SEARCH_GAP_MS);
    }
    if (elapsedMs < PATIENCE_MS) return;
    printNewWarnings();
    if (!hasLostPatience && !hasWarnings() && !hasSeenLoop()) {
        say("no event loop has been seen in %d s. Either it is yet to start, or %s",
            PATIENCE_MS / 1000, whyNoLoopIsSeen(current.spool.header->processes));
        isWaitingForLoop = true;
    } else if (isWaitingForLoop && hasSeenLoop()) {
        say("a loop has started, and is being recorded");
        isWaitingForLoop = false;
    }
    hasLostPatience = true;
}

/* NULL if the command succeeded, or was told to end. A shell reports a signal as 128 more, and
 * timeout(1) ends with 124. */
static char *describeFailure(int status) {
    int number = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);
    if (status == 0 || status == W_EXITCODE(124, 0) || number == SIGINT || number == SIGTERM ||
        number == SIGHUP || number == SIGQUIT || number == SIGKILL)
        return NULL;
    if (WIFEXITED(status)) return formatted("with status %d", WEXITSTATUS(status));
    return formatted("of signal %d (%s)", number, strsignal(number));
}

/* Returns the harvest's counts. */
static Harvest deliver(const Recording *recording, Outcome outcome) {
    receiveWarnings();
    warnOfStrangers();
    if (outcome.leftProcesses) searchForEscapes();
    Harvest harvest = collectTraces(recording, outcome.leftProcesses);
    char *failure = describeFailure(outcome.status);
    summarise(&harvest, failure, !hasLostPatience, recording->spool.header->processes);
    free(failure);
    return harvest;
}

/* No one reads this process's stderr, so its report goes to a file, which stays if it warns. */
static void finishInBackground(const Recording *recording) {
    char *report = formatted("%s/warnings-%lld-%d.txt", recording->folder,
                             (long long)recording->startedAt, getpid());
    say("the command left processes running. They are still recorded, and their traces in %s will "
        "be completed when the last of them ends. Any warnings will be in %s",
        recording->folder, report);
    if (continueInBackground()) {
        spoolAwaitLastProcess(&recording->spool);
        /* A process that starts now is told that there is no spool, and waits for no lock. */
        unlink(recording->spoolPath);
        flock(recording->spool.fd, LOCK_UN);
        bool hasReport = freopen(report, "wx", stderr) != NULL;
        Harvest harvest = deliver(recording, (Outcome){0});
        if (hasReport && harvest.traceCount && !hasWarnings()) unlink(report);
        removeWorkFolders(recording);
        exit(0);
    }
    free(report);
}

int main(int argc, char **argv) {
    program_invocation_name = "bench/record";
    if (argc < 5) fail("run bench/record, which starts this program");
    current.folder = argv[2];
    current.maxBytes = strtoull(argv[3], NULL, 10);
    if (current.maxBytes > AE_TRACE_MOST_BYTES) current.maxBytes = AE_TRACE_MOST_BYTES;
    current.startedAt = time(NULL);
    startRecording(&current);
    preload(argv[1]);

    Outcome outcome = runCommand(argv + 4, watchCommand);
    allowInterruption();
    bool delivered = !outcome.started || deliver(&current, outcome).lostTraces == 0;
    if (outcome.leftProcesses)
        finishInBackground(&current);
    else
        removeWorkFolders(&current);
    if (interruptingSignal()) endLike(W_EXITCODE(0, interruptingSignal()));
    if (!delivered && outcome.status == 0) return EXIT_OWN_FAILURE;
    endLike(outcome.status);
}
