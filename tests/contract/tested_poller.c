/* The one file that is compiled again for each poller. */
#include "harness.h"

const char testedPoller[] = TESTED_POLLER;
