/* Turns bytes into a script, and plays it on the model and on the library. */
#include "helpers.h"
#include "play.h"

enum { STEP_BYTES = 8, MOST_STEPS = 256 };
/* Enough for several pages and for the wheel's large buckets, yet quick under `sorted`. */
enum { MOST_TIMERS_ARMED = 5000 };

static Script script;

static void stop(const Progress *progress) {
    reportFailure(&script, progress);
    abort();
}

/* A signed mantissa and a shift, so that one byte changes the scale. */
static long long decodeAmount(const uint8_t *bytes) {
    long long amount = (bytes[0] << 8 | bytes[1]) - (bytes[0] >= 0xe0 ? 0x10000 : 0);
    for (int doublings = bytes[2] % 64; doublings > 0; doublings--)
        amount = addSaturating(amount, amount);
    return amount;
}

static Step decodeStep(const uint8_t *bytes, int *timersLeft) {
    Step step = {.action = (Action)(bytes[0] % 16 % ACTION_COUNT),
                 .timing = (Timing)(bytes[0] / 16 % TIMING_COUNT),
                 .onSelf = bytes[0] & 0x40,
                 .outermost = bytes[0] & 0x80,
                 .flags = bytes[1] % 32,
                 .variable = bytes[2] % 16,
                 .bits = bytes[3] % 63,
                 .amount = decodeAmount(bytes + 4),
                 .count = 1};
    int many = bytes[7] < 248 ? 1 + bytes[7] % 16 : 300 * (bytes[7] - 247);
    if (step.action == DO_PASS && bytes[7] >= 240) step.count = 20;
    if (step.action == DO_DELETE_MANY) step.count = 2 * many;
    if ((step.action == DO_CREATE_MANY || step.action == DO_RESET_MANY) && many <= *timersLeft) {
        step.count = many;
        *timersLeft -= many;
    }
    return step;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Step steps[MOST_STEPS];
    int timersLeft = MOST_TIMERS_ARMED;
    script = (Script){steps, size / STEP_BYTES < MOST_STEPS ? size / STEP_BYTES : MOST_STEPS};
    for (size_t i = 0; i < script.length; i++)
        steps[i] = decodeStep(data + i * STEP_BYTES, &timersLeft);

    Conditions conditions = allStrategies(size % 2 ? ONLY_CREATION_GETS_MEMORY : NO_SHORTAGE);
    /* Only these two change their ways with size, and the lists would take most of the time. */
    if (MOST_TIMERS_ARMED - timersLeft > 300)
        conditions = (Conditions){{"heap", "wheel"}, conditions.shortage};
    Transcript expected = playOnModel(&script);
    playOnLibrary(&script, &expected, &conditions, &(Progress){.stop = stop});
    free(expected.lines);
    return 0;
}
