/* A queue of bytes. All zeros is an empty one, which holds no memory. */
#ifndef EXAMPLE_BUFFER_H
#define EXAMPLE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
} buffer;

/* False, with nothing changed, when memory runs out. */
bool bufferAppend(buffer *queue, const char *bytes, size_t length);
/* Drops bytes from the front. Dropping the last one frees the memory. */
void bufferConsume(buffer *queue, size_t length);

#endif
