/* Times a script on one implementation. replay.h says how. A "lap" is one play of a whole trace,
 * and an "excerpt" is a short part of a script, timed in place of the whole if that is too slow. */
#include "replay.h"

#include "player/player.h"
#include "script/random.h"
#include "system/clock.h"
#include "system/polling.h"
#include "trial.h"

#include <math.h>

enum {
    /* An excerpt would miss work that a lazy structure puts off. That is tens of nanoseconds a
     * step, so only a structure that is far slower anyway is timed on excerpts. */
    SLOW_STRATEGY_STEP_NS = 500,
    /* Only a linear search takes this long for a step, and its excerpts are true to the whole.
       Those of a heap or a skip list are not quite, since an excerpt starts from timers armed in
       sorted order. So a peer that is faster than this is always timed whole, and a strategy is if
       that takes less than BUDGETS_BEFORE_CUTTING times the usual time budget. */
    LINEAR_STEP_NS = 5000,
    BUDGETS_BEFORE_CUTTING = 100, /* That time, in units of trialBudgetNs. */
    SHORTEST_WARM_UP_NS = 10 * NS_PER_MS,
    EXCERPTS = 16,
    LARGEST_CHUNK = 256, /* Steps between two looks at the time. */
    LONGEST_LAP_SECONDS = 10,
    PASSES_FOR_A_TAIL = 20000 /* Twenty then lie beyond the p99.9. */
};

static long long timedFirings, timedPasses;
static GArray *passTimesNs;

static void openAt(size_t position) {
    trialEndOn(playerOpen(trial.adapter, trialLoopSetup(), trial.script, position));
}

static void usePoll(bool stubbed) {
    polling.isStubbed = stubbed;
}

static void startTiming(void) {
    usePoll(trialHas("stub-poll"));
    timedFirings -= playerFirings();
    timedPasses -= playerPasses;
    trialStartTiming();
}

static void stopTiming(void) {
    trialStopTiming();
    timedFirings += playerFirings();
    timedPasses += playerPasses;
    trialEndOn(playerCheck());
}

/* Chunks start with one step and grow, so that even the slowest structure is looked at in time. */
static void playChunk(size_t from, size_t end) {
    size_t played = playerPosition() - from;
    size_t goal = playerPosition() + CLAMP(played / 4, 1, LARGEST_CHUNK);
    playerPlayTo(scriptNextCut(trial.script, MIN(goal, end)));
}

/* The time of a step, as far as the warm-up has got. */
static double warmUpStepNs;
/* Whether a slow structure may be timed on less than a fast one. */
static bool mayBeCutShort;
static bool warmUpHasRealPoll;

static bool isSlow(void) {
    /* Among a million timers, cache misses alone can cost any structure a microsecond. */
    double strategyNs = SLOW_STRATEGY_STEP_NS + (double)trial.script->peakTimers / 1000;
    /* A trace's first lap has the real poll if its workload does, and that alone can take as long.
     */
    bool gaugesStructure = trial.implementation->strategy && (!warmUpHasRealPoll);
    double slowNs = gaugesStructure ? fmin(strategyNs, LINEAR_STEP_NS) : LINEAR_STEP_NS;
    return warmUpStepNs > slowNs && mayBeCutShort;
}

/* Plays from the warm-up's start to `end`. False on finding that the structure is slow, and that
 * the whole script would take it longer than `allowedNs`. */
static bool playWarmUp(size_t end, double allowedNs) {
    const Script *script = trial.script;
    long long shortestNs = SHORTEST_WARM_UP_NS + script->peakTimers * NS_PER_US;
    /* A lazy structure may start by filing every timer once more, over some passes or in one. That
     * is not its steady speed, so the gauge leaves the longest chunk out. */
    long long spentNs = 0, longestNs = 0;
    size_t steps = 0, stepsOfLongest = 0;
    for (long long lastNs = realCpuNs(); playerPosition() < end;) {
        size_t from = playerPosition();
        playChunk(script->warmUpFrom, end);
        long long chunkNs = realCpuNs() - lastNs;
        size_t chunkSteps = playerPosition() - from;
        lastNs += chunkNs;
        bool isLongest = chunkNs > longestNs;
        spentNs += isLongest ? longestNs : chunkNs;
        steps += isLongest ? stepsOfLongest : chunkSteps;
        if (isLongest) {
            longestNs = chunkNs;
            stepsOfLongest = chunkSteps;
        }
        warmUpStepNs = (double)spentNs / (double)MAX(1, steps);
        double wholeNs = warmUpStepNs * (double)(script->timedTo - script->warmUpFrom);
        bool getsMoreTime = warmUpStepNs < LINEAR_STEP_NS &&
                            wholeNs < BUDGETS_BEFORE_CUTTING * (double)trialBudgetNs();
        if (spentNs > shortestNs && isSlow() && wholeNs > allowedNs && !getsMoreTime) return false;
    }
    return true;
}

/* Opens the loop a little before `position`, and plays up to there to fill the caches. */
static void warmUpBefore(size_t position, double warmUpNs) {
    size_t steps = isSlow() ? (size_t)(warmUpNs / warmUpStepNs) : 0;
    openAt(scriptNextCut(trial.script, position - MIN(steps, position - trial.script->warmUpFrom)));
    playerPlayTo(position);
}

/* Excerpts are evenly spaced from a random start, so repetitions also vary by what they sample, and
 * their interval covers that. Returns the share of the timed steps that they made up. */
static double timeExcerpts(void) {
    const Script *script = trial.script;
    size_t timedSteps = script->timedTo - script->timedFrom;
    int count = script->cycleLength ? EXCERPTS : 1;
    Random random = randomSeeded(settings.seed);
    double spacing = (double)(script->cycleLength ? script->cycleLength : timedSteps) / count;
    double offset = count > 1 ? randomUnit(&random) : 0;
    bool hasFixedLength = settings.timedShare > 0;
    double mostSteps = hasFixedLength ? settings.timedShare * (double)timedSteps / count : spacing;

    double stepsPlayed = 0, sumOfStepNs = 0;
    for (int i = 0; i < count; i++) {
        size_t from = scriptNextCut(script, script->timedFrom + (size_t)((i + offset) * spacing));
        if (from == script->timedTo) from = script->timedFrom;
        size_t end = MIN(from + (size_t)ceil(mostSteps), script->timedTo);
        warmUpBefore(from, (double)trialBudgetNs() / count);
        long long beforeNs = trial.sample->cpuNs,
                  untilNs = realNowNs() + 2 * trialBudgetNs() / count;
        startTiming();
        if (hasFixedLength) playerPlayTo(scriptNextCut(script, end));
        while (playerPosition() < end && (playerPosition() == from || realNowNs() < untilNs))
            playChunk(from, end);
        stopTiming();
        double steps = (double)(playerPosition() - from);
        stepsPlayed += steps;
        sumOfStepNs += (double)(trial.sample->cpuNs - beforeNs) / steps;
    }
    /* Excerpts of equal time each stand for an equal part of the stream, however many steps they
     * got through. */
    double weightedSteps =
        hasFixedLength ? stepsPlayed : (double)trial.sample->cpuNs / (sumOfStepNs / count);
    trial.sample->operations = weightedSteps * (double)script->operations / (double)timedSteps;
    return fmin(stepsPlayed / (double)timedSteps, 0.999);
}

static void timeEachPass(void) {
    const Script *script = trial.script;
    if (!passTimesNs) passTimesNs = g_array_sized_new(FALSE, FALSE, sizeof(long long), 1 << 16);
    for (size_t position; (position = playerPosition()) < script->timedTo;) {
        size_t end = scriptNextCut(script, position + 1);
        if (!stepIsPass(&script->steps[position])) {
            while (end < script->timedTo && stepIsOperation(&script->steps[end]))
                end++;
            playerPlayTo(end);
            continue;
        }
        /* The player marks its end in the script, whose first write to a page is slow. */
        *(volatile uint8_t *)&script->steps[end].kind = script->steps[end].kind;
        long long ns = -realNowNs();
        playerPlayTo(end);
        ns += realNowNs();
        g_array_append_val(passTimesNs, ns);
    }
}

static void timeRest(void) {
    bool timesEachPass = trialHas("timed-passes");
    startTiming();
    if (timesEachPass)
        timeEachPass();
    else
        playerPlayTo(trial.script->timedTo);
    stopTiming();
    trial.sample->operations += (double)trial.script->operations;
}

/* False if the structure turns out to be too slow for it. */
static bool timeOnce(void) {
    openAt(trial.script->warmUpFrom);
    usePoll(true); /* Stub the poll in the warm-up, which gauges the structure alone. */
    if (!playWarmUp(trial.script->timedFrom, 2.0 * (double)trialBudgetNs())) return false;
    timeRest();
    return true;
}

static long long lapsToFillBudget(void) {
    long long lapNs = llround(warmUpStepNs * (double)trial.script->timedTo);
    long long laps = settings.timedShare > 0 ? 1 : trialBudgetNs() / (lapNs + 1) + 1;
    /* So far, playerPasses are those of one lap. */
    if (trialHas("timed-passes")) laps = MAX(laps, PASSES_FOR_A_TAIL / (playerPasses + 1) + 1);
    return MIN(laps, scriptMostLaps(trial.script));
}

/* Times whole laps of a trace. False if even one would take too long. A trace is allowed far more
 * time than a synthetic script before it is cut into excerpts: how timers lie in memory depends on
 * the program's history, which an excerpt lacks, and that can triple the time of a list. */
static bool timeLaps(void) {
    double seconds = settings.maxSeconds > 0 ? settings.maxSeconds / 2 : LONGEST_LAP_SECONDS;
    openAt(0);
    bool firstLapMayBeResult = settings.timedShare == 0;
    usePoll(true);
    if (firstLapMayBeResult) startTiming();
    warmUpHasRealPoll = !polling.isStubbed;
    bool finished =
        playWarmUp(trial.script->timedTo, fmin(seconds, LONGEST_LAP_SECONDS) * NS_PER_SECOND);
    if (firstLapMayBeResult) stopTiming();
    if (finished && isSlow() && trial.sample->cpuNs > SHORTEST_WARM_UP_NS) {
        trial.sample->operations = (double)trial.script->operations;
        trialSetCounter("first_lap", 1);
        return true;
    }

    trialForgetTiming();
    timedFirings = timedPasses = 0;
    for (long long laps = finished ? lapsToFillBudget() : 0; laps > 0; laps--) {
        playerPlayTo(trial.script->length);
        playerRewind();
        timeRest();
    }
    return finished;
}

static bool timeWhole(void) {
    const Script *script = trial.script;
    if (!(script->repeats && scriptHasOrdinaryTimes(script) ? timeLaps() : timeOnce()))
        return false;
    trialEndIfRoundingMatters();
    /* Folded to 48 bits, which a counter's double holds exactly. */
    if (trial.adapter->isExact)
        trialSetCounter("checksum", (double)((script->checksum ^ script->checksum << 16) >> 16));
    return true;
}

void replayTrial(void) {
    if (trial.script->timedTo == trial.script->timedFrom)
        trialEndOn("skipped: there is no operation or pass to time");
    mayBeCutShort = settings.timedShare == 0 && !trialHas("probe");
    bool wantsExcerpts = settings.timedShare > 0 && settings.timedShare < 1;
    bool isWhole = (!wantsExcerpts || trialHas("probe")) && timeWhole();
    trialSetCounter("timed_share", isWhole ? 1 : timeExcerpts());
    if (passTimesNs) trialSetPercentiles("pass", passTimesNs);
    trialSetCounter("slow", isSlow());
    trialSetCounter("fired", (double)timedFirings);
    trialSetCounter("passes", (double)timedPasses);
    trialSetCounter("real_poll", !polling.isStubbed);
}
