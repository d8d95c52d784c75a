/* Random scripts. Each seed first draws a style, with its own time scale and mix of steps: an even
 * mix of everything would seldom build a deep structure, or keep at one corner for long. */
#include "script.h"

#include "ae.h"
#include "helpers.h"

typedef struct Style {
    uint64_t random;
    int weights[ACTION_COUNT], totalWeight;
    int topBits, scaleRange; /* Times have from topBits - scaleRange to topBits bits. */
    int variables, burst;
    int scriptedPercent, outermostPercent, extremePercent;
} Style;

static int below(Style *style, int limit) {
    return randomBelow(&style->random, limit);
}

static bool chance(Style *style, int percent) {
    return below(style, 100) < percent;
}

static Style drawStyle(uint64_t seed, int burst) {
    static const int usualWeights[ACTION_COUNT] = {
        [DO_CREATE] = 12,       [DO_RESET] = 8,
        [DO_DELETE] = 4,        [DO_GET_DEADLINE] = 1,
        [DO_FORGE_ID] = 1,      [DO_ADVANCE] = 5,
        [DO_PASS] = 8,          [DO_RETURN] = 6,
        [DO_CREATE_MANY] = 2,   [DO_WATCH] = 1,
        [DO_SET_DONT_WAIT] = 1, [DO_RESET_MANY] = 2,
        [DO_DELETE_MANY] = 2,   [DO_GET_SLEEP_DEADLINE] = 1};
    Style style = {.random = scramble(seed), .burst = burst};
    for (int action = 0; action < ACTION_COUNT; action++) {
        style.weights[action] = usualWeights[action] << below(&style, 3);
        style.totalWeight += style.weights[action];
    }
    style.topBits = below(&style, 63);
    style.scaleRange = 1 << below(&style, 7);
    style.variables = 2 << below(&style, 8);
    style.scriptedPercent = 33 * below(&style, 4);
    style.outermostPercent = 4 << below(&style, 5);
    style.extremePercent = chance(&style, 20) ? 3 : 0;
    return style;
}

static Action drawAction(Style *style) {
    int action = 0;
    for (int rest = below(style, style->totalWeight); rest >= style->weights[action]; action++)
        rest -= style->weights[action];
    return (Action)action;
}

static int drawBits(Style *style) {
    int range = style->scaleRange < style->topBits ? style->scaleRange : style->topBits;
    return style->topBits - below(style, range + 1);
}

static long long drawDuration(Style *style) {
    int bits = drawBits(style);
    return lowBits(randomWord(&style->random), bits);
}

static void drawTime(Style *style, Step *step) {
    static const long long extremes[] = {
        LLONG_MIN,     -1,       0, INT_MAX, LLONG_MAX / NS_PER_MS, LLONG_MAX / NS_PER_MS + 1,
        LLONG_MAX - 1, LLONG_MAX};
    int kind = below(style, 100);
    if (chance(style, style->extremePercent)) {
        step->timing = (Timing)below(style, TIMING_COUNT);
        step->amount = extremes[below(style, sizeof extremes / sizeof *extremes)];
    } else if (kind < 20) {
        step->timing = FROM_BOUNDARY;
        step->amount = below(style, 3) - 1;
    } else if (kind < 35) {
        step->timing = MILLISECONDS;
        step->amount /= NS_PER_MS;
    } else if (kind < 40) {
        step->timing = ABSOLUTE;
    } else if (kind < 48) {
        step->amount = -step->amount;
    }
}

static void drawArming(Style *style, Step *step) {
    drawTime(style, step);
    step->flags = (uint8_t)(below(style, 32) & ~SCRIPTED);
    if (step->action == DO_CREATE ? chance(style, style->scriptedPercent) : chance(style, 10))
        step->flags |= SCRIPTED;
    if (step->action == DO_CREATE || step->action == DO_RESET) return;
    step->count = 1 + below(style, style->burst);
    if (chance(style, 50)) step->bits = (uint8_t)below(style, step->bits + 1);
}

static void drawPass(Style *style, Step *step) {
    step->flags = chance(style, 50) ? AE_ALL_EVENTS : AE_ALL_EVENTS | AE_DONT_WAIT;
    if (chance(style, 25))
        step->flags = (uint8_t)below(style, 32);
    else if (chance(style, 15))
        step->count = 20; /* Enough for the loop to give pages back. */
}

static Step drawStep(Style *style) {
    Step step = {.action = drawAction(style), .count = 1};
    step.amount = drawDuration(style);
    step.bits = (uint8_t)drawBits(style);
    step.variable = (uint8_t)below(style, style->variables);
    step.onSelf = chance(style, 30);
    step.outermost = chance(style, style->outermostPercent);
    switch (step.action) {
    case DO_CREATE:
    case DO_RESET:
    case DO_CREATE_MANY:
    case DO_RESET_MANY:
        drawArming(style, &step);
        break;
    case DO_DELETE_MANY:
        step.count = 1 + below(style, 4 * style->burst);
        break;
    case DO_FORGE_ID:
        step.bits = (uint8_t)below(style, 63);
        break;
    case DO_ADVANCE:
        step.amount = chance(style, 2) ? -1 : step.amount >> below(style, 6);
        break;
    case DO_PASS:
        drawPass(style, &step);
        break;
    case DO_RETURN:
        step.amount = chance(style, 40) ? below(style, 3) - 2 : step.amount / NS_PER_MS;
        break;
    case DO_WATCH:
    case DO_SET_DONT_WAIT:
        step.flags = chance(style, 70) ? 0 : (uint8_t)(1 + below(style, 3));
        break;
    default:
        break;
    }
    return step;
}

Script generateScript(uint64_t seed, int burst) {
    Style style = drawStyle(seed, burst);
    Script script = {.length = burst > 100 ? 150 : 400};
    script.steps = orExit(calloc(script.length, sizeof(Step)));
    for (size_t i = 0; i < script.length; i++)
        script.steps[i] = drawStep(&style);

    /* Start anywhere in time, often just short of a power of two. */
    long long start = LLONG_MAX >> below(&style, 64);
    if (chance(&style, 20)) start = LLONG_MAX;
    for (int i = 0; i < 4; i++)
        start = addSaturating(start, -drawDuration(&style));
    script.steps[0] = (Step){.action = DO_ADVANCE, .amount = start > 0 ? start : 0};
    return script;
}
