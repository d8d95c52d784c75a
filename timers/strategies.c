#include "strategies.h"

#include <string.h>

static const aeTimerStrategy *const strategies[] = {
    &aeTimerList,  &aeTimerSorted, &aeTimerSkiplist, &aeTimerHeap, &aeTimerWheel,
#ifdef AE_EXTRA_TIMER
    &aeTimerExtra,
#endif
};

const aeTimerStrategy *aeStrategyAt(int index) {
    return (size_t)index < sizeof strategies / sizeof strategies[0] ? strategies[index] : NULL;
}

const aeTimerStrategy *aeStrategyNamed(const char *name) {
    int index = 0;
    while (aeStrategyAt(index) && strcmp(aeStrategyAt(index)->name, name) != 0)
        index++;
    return aeStrategyAt(index);
}
