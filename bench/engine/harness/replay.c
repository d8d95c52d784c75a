/* Times a script on one implementation. replay.h says how. A "lap" is one play of a whole trace,
 * and an "excerpt" is a short part of a script, timed in place of the whole if that is too slow. */
#include "replay.h"

#include "queue_probe.h"
#include "script/random.h"
#include "system/clock.h"
#include "trial.h"

#include <math.h>

enum {
    /* An excerpt would miss work that a lazy structure puts off. That is tens of nanoseconds a
     * step, so only a structure that is far slower anyway is timed on excerpts. */
    SLOW_STEP_NS = 500,
    /* Only a linear search takes this long. Another loop, whose own costs are unknown, is timed
     * whole unless it is as slow. */
    LINEAR_STEP_NS = 5000,
    POLL_NS = 3000, /* What a loop may add to a pass, with its poll and its clock readings. */
    SHORTEST_WARM_UP_NS = 10 * NS_PER_MS,
    EXCERPTS = 16,
    PASSES_IN_EXCERPT = 8,
    LARGEST_CHUNK = 256,      /* Steps between two looks at the time. */
    PASSES_FOR_A_TAIL = 20000 /* Twenty then lie beyond the p99.9. */
};

static long long timedFirings, timedPasses;
static GArray *passTimesNs;
static bool isProbe;
static double stepsInPass;          /* On average. */
static size_t probedFrom, probedTo; /* The steps that a bare queue is probed on. */

static size_t position(void) {
    return trial.player->position();
}

static void startTiming(void) {
    timedFirings -= trial.player->firings();
    timedPasses -= playerPasses;
    trialStartTiming();
}

static void stopTiming(void) {
    trialStopTiming();
    timedFirings += trial.player->firings();
    timedPasses += playerPasses;
    trialEndOn(trial.player->check());
}

/* Chunks start with one step and grow, so that even the slowest structure is looked at in time. */
static void playChunk(size_t from, size_t end) {
    size_t goal = position() + CLAMP((position() - from) / 4, 1, LARGEST_CHUNK);
    trial.player->playTo(scriptNextCut(trial.script, MIN(goal, end)));
}

/* The time of a step, as far as the warm-up has got. */
static double warmUpStepNs;

/* Whether it may be timed on less than a fast structure is. */
static bool isSlow(void) {
    if (settings.timedShare > 0 || isProbe) return false;
    /* Among a million timers, cache misses alone can cost any structure a microsecond. */
    double slowNs = SLOW_STEP_NS + (double)trial.script->peakTimers / 1000;
    if (trial.player == &loopPlayer)
        slowNs = trial.implementation->strategy ? slowNs + POLL_NS / stepsInPass : LINEAR_STEP_NS;
    return warmUpStepNs > fmin(slowNs, LINEAR_STEP_NS);
}

/* Plays from the warm-up's start to `end`. False on finding that the structure is slow, and that
 * the whole script would take it over a thirtieth of --max-seconds. */
static bool playWarmUp(size_t end) {
    const Script *script = trial.script;
    double allowedNs = (settings.maxSeconds > 0 ? settings.maxSeconds / 30 : 10) * NS_PER_SECOND;
    long long shortestNs = SHORTEST_WARM_UP_NS + script->peakTimers * NS_PER_US;
    /* A lazy structure may start by filing every timer once more, over some passes or in one. That
     * is not its steady speed, so the gauge leaves the longest chunk out. */
    long long spentNs = 0, longestNs = 0;
    size_t steps = 0, stepsOfLongest = 0;
    for (long long lastNs = realCpuNs(); position() < end;) {
        size_t from = position();
        playChunk(script->warmUpFrom, end);
        long long chunkNs = realCpuNs() - lastNs;
        size_t chunkSteps = position() - from;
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
        if (spentNs > shortestNs && isSlow() && wholeNs > allowedNs) return false;
    }
    return true;
}

/* One structure's cost goes by passes and another's by operations, and a trace may have most of its
 * operations in a few passes. So excerpts are placed by a weight, which gives half to each. */
static double weightOf(size_t step) {
    return 1 + (stepIsPass(&trial.script->steps[step]) ? stepsInPass : 0);
}

static double weightBetween(size_t from, size_t to) {
    double weight = 0;
    for (; from < to; from++)
        weight += weightOf(from);
    return weight;
}

/* The last place at which the script can be cut, up to this weight into its timed part. */
static size_t cutBefore(double weight) {
    size_t cut = trial.script->timedFrom;
    for (size_t step = cut; step < trial.script->timedTo; step++) {
        if (trial.script->steps[step].canStartHere) cut = step;
        if ((weight -= weightOf(step)) < 0) break;
    }
    return cut;
}

/* An excerpt's weight is settled beforehand: one that ended by the clock would end on its dearest
 * step. It has several passes, unless those alone would take far too long. */
static double excerptWeight(double nsForWeight, int count) {
    double inBudget = (double)trialBudgetNs() / nsForWeight;
    return CLAMP(2 * PASSES_IN_EXCERPT * stepsInPass, inBudget / count, 2 * inBudget);
}

/* Excerpts are evenly spaced from a random start, so repetitions also vary by what they sample, and
 * their interval covers that. Returns the share of the timed part that they made up. */
static double timeExcerpts(void) {
    const Script *script = trial.script;
    int count = script->cycleLength ? EXCERPTS : 1;
    double whole = weightBetween(script->timedFrom, script->timedTo);
    double spacing =
        count == 1
            ? whole
            : weightBetween(script->timedFrom, script->timedFrom + script->cycleLength) / count;
    Random random = randomSeeded(settings.seed);
    double offset = randomUnit(&random);

    double played = 0, sumOfRates = 0, dearestRate = 0;
    for (int i = 0; i < count; i++) {
        double weight =
            settings.timedShare > 0
                ? settings.timedShare * whole / count
                : fmin(spacing, excerptWeight(fmax(dearestRate, warmUpStepNs / 2), count));
        double start = count > 1 ? (i + offset) * spacing : fmin(weight / 2, whole - weight);
        size_t from = cutBefore(start);
        size_t to = scriptNextCut(script, MAX(from, cutBefore(start + weight)) + 1);
        trialOpenAt(cutBefore(start - weight / 2)); /* What comes first fills the caches. */
        trial.player->playTo(from);
        long long beforeNs = trial.sample->cpuNs;
        startTiming();
        trial.player->playTo(to);
        stopTiming();
        weight = weightBetween(from, to);
        double rate = (double)(trial.sample->cpuNs - beforeNs) / weight;
        played += weight;
        sumOfRates += rate;
        if (rate < dearestRate) continue;
        dearestRate = rate;
        probedFrom = from;
        probedTo = to;
    }
    /* Each excerpt stands for an equal part of the whole, however long it was. */
    double standsFor =
        settings.timedShare > 0 ? played : (double)trial.sample->cpuNs / (sumOfRates / count);
    trial.sample->operations = standsFor / whole * (double)script->operations;
    return fmin(played / whole, 0.999);
}

static void timeEachPass(void) {
    const Script *script = trial.script;
    if (!passTimesNs) passTimesNs = g_array_sized_new(FALSE, FALSE, sizeof(long long), 1 << 16);
    for (size_t from; (from = position()) < script->timedTo;) {
        size_t end = scriptNextCut(script, from + 1);
        if (!stepIsPass(&script->steps[from])) {
            while (end < script->timedTo && stepIsOperation(&script->steps[end]))
                end++;
            trial.player->playTo(end);
            continue;
        }
        /* The player marks its end in the script, whose first write to a page is slow. */
        *(volatile uint8_t *)&script->steps[end].kind = script->steps[end].kind;
        long long ns = -realNowNs();
        trial.player->playTo(end);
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
        trial.player->playTo(trial.script->timedTo);
    stopTiming();
    trial.sample->operations += (double)trial.script->operations;
}

/* False if the structure turns out to be too slow for it. */
static bool timeOnce(void) {
    trialOpenAt(trial.script->warmUpFrom);
    if (!playWarmUp(trial.script->timedFrom)) return false;
    timeRest();
    return true;
}

static long long lapsToFillBudget(void) {
    long long lapNs = llround(warmUpStepNs * (double)trial.script->timedTo);
    long long laps = settings.timedShare > 0 ? 1 : trialBudgetNs() / (lapNs + 1) + 1;
    if (trialHas("timed-passes"))
        laps = MAX(laps, PASSES_FOR_A_TAIL / (trial.script->passes + 1) + 1);
    return MIN(laps, scriptMostLaps(trial.script));
}

/* Times whole laps of a trace. False if even one would take too long. The first lap warms up, but
 * for a slow structure it is the result. */
static bool timeLaps(void) {
    trialOpenAt(0);
    bool firstLapMayBeResult = settings.timedShare == 0;
    if (firstLapMayBeResult) startTiming();
    bool finished = playWarmUp(trial.script->timedTo);
    if (firstLapMayBeResult) stopTiming();
    if (finished && isSlow() && trial.sample->cpuNs > SHORTEST_WARM_UP_NS) {
        trial.sample->operations = (double)trial.script->operations;
        trialSetCounter("first_lap", 1);
        return true;
    }

    trialForgetTiming();
    timedFirings = timedPasses = 0;
    for (long long laps = finished ? lapsToFillBudget() : 0; laps > 0; laps--) {
        trial.player->playTo(trial.script->length);
        trial.player->rewind();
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
    if (trial.player != &loopPlayer || trial.adapter->isExact)
        trialSetCounter("checksum", (double)((script->checksum ^ script->checksum << 16) >> 16));
    return true;
}

void replayTrial(void) {
    if (trial.script->timedTo == trial.script->timedFrom)
        trialEndOn("skipped: there is no operation or pass to time");
    isProbe = trialHas("probe");
    stepsInPass = (double)(trial.script->timedTo - trial.script->warmUpFrom) /
                  (double)MAX(1, trial.script->passes);
    probedFrom = trial.script->timedFrom;
    probedTo = trial.script->timedTo;
    bool wantsExcerpts = settings.timedShare > 0 && settings.timedShare < 1;
    bool isWhole = (!wantsExcerpts || isProbe) && timeWhole();
    trialSetCounter("timed_share", isWhole ? 1 : timeExcerpts());
    if (passTimesNs) trialSetPercentiles("pass", passTimesNs);
    trialSetCounter("slow", isSlow());
    trialSetCounter("fired", (double)timedFirings);
    trialSetCounter("passes", (double)timedPasses);
    if (trial.player != &loopPlayer && settings.probesQueues) queueProbe(probedFrom, probedTo);
}
