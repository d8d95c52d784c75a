/* Runs each trial in a forked child, enforces its time limit, and repeats a disturbed one. */
#include "sampler.h"

#include "system/clock.h"

#include <err.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100, LONG_SECONDS = 3 };

static bool isStopped(pid_t child) {
    siginfo_t state = {0};
    return waitid(P_PID, (id_t)child, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 && state.si_pid;
}

/* Waits until the child's end of the pipe closes. The limit counts ticks, so that time during which
 * either process was stopped does not use it up. */
static bool endsInTime(pid_t child, int pipeEnd) {
    bool hasLimit = settings.maxSeconds > 0 && !isSimulated();
    struct pollfd closed = {.fd = pipeEnd};
    for (double waitedMs = 0; !interrupted;) {
        if (poll(&closed, 1, TICK_MS) > 0) return true;
        if (!isStopped(child)) waitedMs += TICK_MS;
        if (hasLimit && waitedMs >= settings.maxSeconds * 1000) break;
    }
    return false;
}

static Sample tryOnce(Trial given, void (*body)(void)) {
    Sample *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    if (shared == MAP_FAILED || pipe(ends) != 0) err(EXIT_FAILURE, "preparing a sample");
    fflush(NULL); /* Or a child that calls exit would write our output a second time. */
    pid_t child = fork();
    if (child < 0) err(EXIT_FAILURE, "starting a sample");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        given.sample = shared;
        g_strlcpy(shared->problem, "failed: it ended the process", sizeof shared->problem);
        trialRun(given, body);
        trialEndOn("");
    }

    close(ends[1]);
    bool ended = endsInTime(child, ends[0]);
    if (!ended) kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    close(ends[0]);
    Sample sample = *shared;
    munmap(shared, sizeof *shared);

    if (!ended && interrupted)
        g_strlcpy(sample.problem, "skipped: interrupted", sizeof sample.problem);
    else if (!ended)
        g_snprintf(sample.problem, sizeof sample.problem,
                   "skipped: given up after %g s; see --max-seconds", settings.maxSeconds);
    else if (WIFSIGNALED(status))
        g_snprintf(sample.problem, sizeof sample.problem, "failed: crashed (%s)",
                   strsignal(WTERMSIG(status)));
    return sample;
}

Sample takeSample(Trial given, void (*body)(void)) {
    bool shouldKeepProcessor = !workloadHas(given.workload, "sleeps") && !isSimulated();
    for (int retaken = 0;; retaken++) {
        long long startNs = realNowNs();
        Sample sample = tryOnce(given, body);
        sample.seconds = (double)(realNowNs() - startNs) / NS_PER_SECOND;
        bool disturbed = !sample.problem[0] && shouldKeepProcessor &&
                         (sample.wasDisturbed || lostProcessor(sample.wallNs, sample.cpuNs));
        /* A long sample would likely be disturbed again, and its processor time is good enough. */
        if (disturbed && retaken + 1 < settings.tries && sample.seconds < LONG_SECONDS) continue;
        sampleSetCounter(&sample, "retaken", retaken);
        sampleSetCounter(&sample, "disturbed", disturbed);
        return sample;
    }
}
