/* Finds one request of the Redis protocol at the start of a run of bytes.
 *
 * The parser keeps no state and allocates nothing. The caller keeps the bytes, and asks again
 * when there are more, so it cannot matter where the network split them. */
#ifndef EXAMPLE_PARSER_H
#define EXAMPLE_PARSER_H

#include <stddef.h>

enum {
    REQUEST_MAX_BYTES = 1024 * 1024,
    REQUEST_MAX_LINE_BYTES = 64 * 1024, /* An inline request, with its line end. */
    REQUEST_MAX_WORDS = 128,
};

typedef enum parseResult { PARSE_DONE, PARSE_INCOMPLETE, PARSE_REFUSED } parseResult;

typedef struct word {
    const char *bytes; /* Points into the input. It may hold any byte, and has no terminator. */
    size_t length;
} word;

typedef struct request {
    const char *problem; /* Why it was refused. */
    size_t length;       /* The bytes of input that a whole request took. */
    size_t wordCount;    /* 0 for an empty line or an empty array. */
    word words[REQUEST_MAX_WORDS];
} request;

/* Never answers PARSE_INCOMPLETE to REQUEST_MAX_BYTES or more. */
parseResult parseRequest(const char *input, size_t available, request *parsed);

#endif
