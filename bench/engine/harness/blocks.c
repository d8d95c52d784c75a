#include "blocks.h"

#include "script/random.h"
#include "system/clock.h"
#include "system/working_set.h"
#include "trial.h"

#include <math.h>

/* Touching a large working set is slow, so it gets fewer and shorter blocks. */
int passesInBlock(void) {
    return trial.workload->workingSetBytes > (1 << 20) ? 4 : 100;
}

long long blocksWanted(void) {
    double bytesInBlock = (double)trial.workload->workingSetBytes * passesInBlock();
    return llround(ceil(settings.effort * CLAMP(2e10 / fmax(1, bytesInBlock), 100, 400)));
}

void blocksOpen(long long (*readClock)(void)) {
    if (!scriptHasOrdinaryTimes(trial.script))
        trialEndOn("unsupported: the times span more than 15 years");
    trialOpenAt(trial.script->warmUpFrom);
    workingSetCreate((size_t)trial.workload->workingSetBytes, readClock);
}

static size_t endOfBlockFrom(size_t position) {
    const Script *script = trial.script;
    int passesLeft = passesInBlock();
    for (; position < script->timedTo; position++) {
        StepKind kind = script->steps[position].kind;
        if ((kind == STEP_PASS || kind == STEP_PHASE) && passesLeft-- == 0) break;
    }
    return scriptNextCut(script, position);
}

static void playLap(double timedShare, Random *random, void (*timeBlock)(size_t end)) {
    const Script *script = trial.script;
    trial.player->playTo(script->timedFrom);
    for (double due = randomUnit(random); trial.player->position() < script->timedTo;) {
        size_t end = endOfBlockFrom(trial.player->position());
        due += timedShare;
        (due < 1 ? trial.player->playTo : timeBlock)(end);
        due -= floor(due);
    }
    trialEndOn(trial.player->check());
    trialEndIfRoundingMatters();
    if (!script->repeats) return;
    trial.player->playTo(script->length);
    trial.player->rewind();
}

void blocksPlay(void (*timeBlock)(size_t end)) {
    const Script *script = trial.script;
    double blocksInLap = 0;
    for (size_t at = script->timedFrom; at < script->timedTo; at = endOfBlockFrom(at))
        blocksInLap++;
    double lapsWanted = (double)blocksWanted() / fmax(1, blocksInLap);
    long long mostLaps = script->repeats ? scriptMostLaps(script) : 1;
    long long laps = CLAMP(llround(lapsWanted), 1, mostLaps);

    Random random = randomSeeded(settings.seed);
    if (laps < mostLaps) playLap(0, &random, timeBlock); /* A trace has no warm-up of its own. */
    for (; laps > 0; laps--)
        playLap(fmin(1, lapsWanted), &random, timeBlock);
}

/* Reading processor time takes a system call, which would outweigh a pass. So a block is timed by
 * the wall clock, and one that lost the processor is left out, unless it is all there is. */
static void timeColdBlock(size_t end) {
    const Script *script = trial.script;
    size_t steps = end - trial.player->position();
    workingSetIsOn = true;
    long long cpuFromNs = realCpuNs(), wallFromNs = realNowNs(), ns = -workingSetClockNs();
    trial.player->playTo(end);
    ns += workingSetClockNs();
    workingSetIsOn = false;
    bool isFirst = trial.sample->operations == 0;
    if (!isFirst && lostProcessor(realNowNs() - wallFromNs, realCpuNs() - cpuFromNs)) return;
    trial.sample->cpuNs = trial.sample->wallNs += ns;
    trial.sample->operations +=
        (double)steps * (double)script->operations / (double)(script->timedTo - script->timedFrom);
}

void timeWithWorkingSet(void) {
    blocksOpen(realNowNs);
    long long wallFromNs = realNowNs(), cpuFromNs = realCpuNs();
    blocksPlay(timeColdBlock);
    trialNoteDisturbance(wallFromNs, cpuFromNs);
}
