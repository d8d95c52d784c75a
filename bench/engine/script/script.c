/* Keeps a script, and works out what its steps imply: its live timers, cuts and common delays. */
#include "script.h"

#include "system/clock.h"

#include <err.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

void scriptFree(Script *script) {
    if (script) g_free(script->steps);
    g_free(script);
}

long long scriptSave(const Script *script, const char *path) {
    FILE *file = fopen(path, "ab");
    long long offset = file ? ftello(file) : -1;
    size_t steps = script->length + 1;
    if (!file || fwrite(script, sizeof *script, 1, file) != 1 ||
        fwrite(script->steps, sizeof(Step), steps, file) != steps || fclose(file) != 0)
        err(EXIT_FAILURE, "saving its script in the temporary folder");
    return offset;
}

Script *scriptLoad(const char *path, long long offset) {
    Script *script = g_new(Script, 1);
    FILE *file = fopen(path, "rb");
    if (!file || fseeko(file, offset, SEEK_SET) != 0 || fread(script, sizeof *script, 1, file) != 1)
        err(EXIT_FAILURE, "loading a trace's script");
    size_t steps = script->length + 1;
    script->steps = g_new(Step, steps);
    if (fread(script->steps, sizeof(Step), steps, file) != steps)
        err(EXIT_FAILURE, "loading a trace's script");
    fclose(file);
    return script;
}

long long scriptMostLaps(const Script *script) {
    enum { MOST_LAPS = 1000 };
    long long room = (LONGEST_SCRIPT_NS - script->furthestPastNs) / (script->durationNs + 1);
    return CLAMP(room, 1, MOST_LAPS);
}

typedef struct Arming {
    long long deadline;
    uint32_t timer;
    uint32_t order;   /* From 1; 0 while the timer is not armed. */
    uint32_t created; /* The order of the arming that it has been moved from ever since. */
} Arming;

static int compareArmings(const void *left, const void *right) {
    const Arming *a = left, *b = right;
    if (a->deadline != b->deadline) return a->deadline < b->deadline ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static int compareCreations(const void *left, const void *right) {
    return ((const Arming *)left)->created < ((const Arming *)right)->created ? -1 : 1;
}

/* The timers that are live before step `position`, by number. Deadlines count from then. */
static Arming *armingsAt(const Script *script, size_t position, size_t *count) {
    Arming *armings = g_new0(Arming, script->timerCount + 1);
    long long now = 0;
    for (uint32_t order = 1; order <= position; order++) {
        const Step *step = &script->steps[order - 1];
        Arming *own = &armings[step->timer];
        if (stepIsPass(step))
            now += step->ns;
        else if (stepSetsDeadline(step))
            *own = (Arming){now + step->ns, step->timer, order, own->order ? own->created : order};
        else if (step->kind == STEP_CANCEL || step->kind == STEP_FIRE)
            own->order = 0;
    }
    *count = 0;
    for (uint32_t timer = 0; timer < script->timerCount; timer++) {
        if (!armings[timer].order) continue;
        armings[timer].deadline -= now;
        armings[(*count)++] = armings[timer];
    }
    return armings;
}

/* Timers get their memory by number, and their places in an unsorted list by creation. Until the
 * moves they share the earliest deadline, so that each arming comes last in a sorted list. */
static Step *recreate(Step *step, Arming *armings, size_t count) {
    long long earliest = LLONG_MAX;
    for (size_t i = 0; i < count; i++)
        earliest = MIN(earliest, armings[i].deadline);
    for (size_t i = 0; i < count; i++)
        *step++ = arming(armings[i].timer, earliest);
    qsort(armings, count, sizeof *armings, compareCreations);
    for (size_t i = 0; i < count; i++) {
        *step++ = cancelling(armings[i].timer);
        *step++ = arming(armings[i].timer, earliest);
    }
    return step;
}

Step *scriptStepsToReach(const Script *script, size_t position) {
    size_t count = 0;
    g_autofree Arming *armings = armingsAt(script, position, &count);
    Step *steps = g_new(Step, (script->repeats ? 4 : 1) * count + 1);
    Step *step = script->repeats ? recreate(steps, armings, count) : steps;
    qsort(armings, count, sizeof *armings, compareArmings);
    for (size_t i = 0; i < count; i++)
        *step++ = (Step){armings[i].deadline, armings[i].timer,
                         .kind = script->repeats ? STEP_MOVE : STEP_ARM};
    *step = (Step){.kind = STEP_STOP};
    return steps;
}

long long scriptTimeAt(const Script *script, size_t position) {
    long long now =
        scriptHasOrdinaryTimes(script) ? CLOCK_START_NS + script->furthestPastNs : script->originNs;
    for (size_t i = 0; i < position; i++)
        if (stepIsPass(&script->steps[i])) now += script->steps[i].ns;
    return now;
}

size_t scriptNextCut(const Script *script, size_t position) {
    while (position < script->timedTo && !script->steps[position].canStartHere)
        position++;
    return MIN(position, script->timedTo);
}

/* A delay is common if more than one arming in MAX_COMMON_DELAYS + 1 has it, so all such fit. */
void scriptFindCommonDelays(Script *script) {
    enum { SAMPLES = 50000 };
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    /* A large script is sampled, with a prime stride so as not to fall in step with a pattern. */
    size_t stride =
        script->length > SAMPLES ? g_spaced_primes_closest(script->length / SAMPLES) : 1;
    size_t armings = 0;
    for (size_t i = script->warmUpFrom; i < script->length; i += stride) {
        const Step *step = &script->steps[i];
        if (!stepSetsDeadline(step)) continue;
        armings++;
        if (step->ns < NS_PER_MS || step->ns / NS_PER_MS > G_MAXINT) continue;
        void *ms = GINT_TO_POINTER(step->ns / NS_PER_MS);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, ms));
        g_hash_table_insert(counts, ms, GSIZE_TO_POINTER(count + 1));
    }

    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (void *ms, *count; g_hash_table_iter_next(&each, &ms, &count);) {
        double share = (double)GPOINTER_TO_SIZE(count) / (double)armings;
        if (share * (MAX_COMMON_DELAYS + 1) <= 1) continue;
        script->commonDelays[script->commonDelayCount++] =
            (CommonDelay){GPOINTER_TO_INT(ms) * NS_PER_MS, share * script->meanTimers};
        g_hash_table_insert(numbers, ms, GINT_TO_POINTER(script->commonDelayCount));
    }
    Step last = {0}; /* Most armings repeat the delay before them, which saves a look-up. */
    for (size_t i = 0; script->commonDelayCount && i < script->length; i++) {
        Step *step = &script->steps[i];
        if (!stepSetsDeadline(step) || step->ns <= 0 || step->ns / NS_PER_MS > G_MAXINT) continue;
        step->commonDelay = step->ns == last.ns
                                ? last.commonDelay
                                : (uint8_t)GPOINTER_TO_INT(g_hash_table_lookup(
                                      numbers, GINT_TO_POINTER(step->ns / NS_PER_MS)));
        last = *step;
    }
    g_hash_table_unref(counts);
    g_hash_table_unref(numbers);
}
