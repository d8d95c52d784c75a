/* Looks for a script on which the library differs from the model, and shrinks it. */
#ifndef AETIMERS_TESTS_SEARCH_H
#define AETIMERS_TESTS_SEARCH_H

#include "play.h"

/* A seed's last three digits give the size of its script, and how short memory is. Low ones give
 * small scripts, whose failures are the easiest to read. */
enum { SEEDS_IN_A_ROUND = 1000, SEEDS_IN_USE = 340 };

/* Plays the script of one seed in a child process, so that a crash or a hang is a finding like any
 * other. A failure is reported on stderr, with the seed and the shortest failing steps found.
 * `strategy` may be NULL, for all of them. */
bool seedPasses(uint64_t seed, const char *strategy);

#endif
