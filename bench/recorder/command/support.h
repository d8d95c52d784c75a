/* Messages and memory allocation for ae-record, the program behind bench/record. */
#ifndef AETIMERS_RECORDER_SUPPORT_H
#define AETIMERS_RECORDER_SUPPORT_H

#include <error.h>
#include <stdlib.h>

/* The status with which bench/record ends when it fails itself, as env and timeout do. */
enum { EXIT_OWN_FAILURE = 125 };

/* Both print a line on stderr, after the name that main sets. */
#define say(...) error(0, 0, __VA_ARGS__)
#define fail(...) (say(__VA_ARGS__), exit(EXIT_OWN_FAILURE))

/* The next three exit if there is no memory. The caller frees the result. */
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);
void *allocateZeroed(size_t count, size_t size);
/* Returns the array, perhaps moved, with room for one item after its `count`. It must have started
 * as NULL, and have been grown only by this function. */
void *grown(void *array, size_t count, size_t size);

#endif
