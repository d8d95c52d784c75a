/* Memory allocation for ae-record. Running out of memory ends the program. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>

static void *checked(void *memory) {
    if (!memory) fail("out of memory: try a lower --max-size");
    return memory;
}

char *formatted(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *allocateZeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

/* An array's capacity is the least power of two that holds its count, so it need not be stored: the
 * array is full exactly when the count is 0 or a power of two. */
void *grown(void *array, size_t count, size_t size) {
    if (count & (count - 1)) return array;
    return checked(reallocarray(array, count ? 2 * count : 1, size));
}
