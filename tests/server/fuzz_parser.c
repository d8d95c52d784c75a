/* Feeds the example server's parser a stream, and checks each request that it finds. */
#undef NDEBUG
#include "parser.h"

#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void checkSameWords(const request *one, const request *other) {
    assert(one->wordCount == other->wordCount);
    for (size_t i = 0; i < one->wordCount; i++) {
        assert(one->words[i].length == other->words[i].length);
        assert(memcmp(one->words[i].bytes, other->words[i].bytes, one->words[i].length) == 0);
    }
}

/* The words, written out as an array, read back the same. */
static void checkRoundTrip(const request *parsed) {
    char *array = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&array, &length);
    fprintf(stream, "*%zu\r\n", parsed->wordCount);
    for (size_t i = 0; i < parsed->wordCount; i++) {
        fprintf(stream, "$%zu\r\n", parsed->words[i].length);
        fwrite(parsed->words[i].bytes, 1, parsed->words[i].length, stream);
        fputs("\r\n", stream);
    }
    fclose(stream);

    request again;
    assert(parseRequest(array, length, &again) == PARSE_DONE && again.length == length);
    checkSameWords(parsed, &again);
    free(array);
}

/* A prefix either waits for more, or already gives the answer that the whole gives. It is a copy
 * of its own, so that the sanitizer sees a read beyond it. */
static parseResult checkPrefix(const char *input, size_t length, parseResult result,
                               const request *whole) {
    if (length == 0) return PARSE_INCOMPLETE;
    char *prefix = malloc(length);
    assert(prefix);
    memcpy(prefix, input, length);
    request part;
    parseResult early = parseRequest(prefix, length, &part);
    assert(early == PARSE_INCOMPLETE || early == result);
    if (early == PARSE_REFUSED) assert(strcmp(part.problem, whole->problem) == 0);
    if (early == PARSE_DONE) {
        assert(part.length == whole->length);
        checkSameWords(&part, whole);
    }
    free(prefix);
    return early;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *input = (const char *)data;
    while (size > 0) {
        request parsed;
        parseResult result = parseRequest(input, size, &parsed);
        size_t extent = result == PARSE_DONE ? parsed.length : size;
        assert(extent > 0 && extent <= size);
        checkPrefix(input, extent * (uint8_t)input[size - 1] / 256, result, &parsed);

        if (result == PARSE_INCOMPLETE) assert(size < REQUEST_MAX_BYTES);
        if (result == PARSE_REFUSED) assert(!strpbrk(parsed.problem, "\r\n"));
        if (result != PARSE_DONE) break;

        assert(checkPrefix(input, extent - 1, result, &parsed) == PARSE_INCOMPLETE);
        assert(checkPrefix(input, extent, result, &parsed) == PARSE_DONE);
        checkRoundTrip(&parsed);
        input += extent;
        size -= extent;
    }
    return 0;
}
