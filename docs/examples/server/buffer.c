#include "buffer.h"

#include <stdlib.h>
#include <string.h>

bool bufferAppend(buffer *queue, const char *bytes, size_t length) {
    if (length == 0) return true;
    size_t needed = queue->length + length;
    if (needed > queue->capacity) {
        char *grown = realloc(queue->bytes, 2 * needed);
        if (!grown) return false;
        queue->bytes = grown;
        queue->capacity = 2 * needed;
    }
    memcpy(queue->bytes + queue->length, bytes, length);
    queue->length = needed;
    return true;
}

void bufferConsume(buffer *queue, size_t length) {
    queue->length -= length;
    if (queue->length == 0) {
        free(queue->bytes);
        *queue = (buffer){0};
    } else if (length > 0) {
        memmove(queue->bytes, queue->bytes + length, queue->length);
    }
}
