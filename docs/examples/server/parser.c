/* A request has one of two forms:
 *
 *     inline   ECHO hello\r\n
 *     array    *2\r\n$4\r\nECHO\r\n$5\r\nhello\r\n */
#include "parser.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* More than any length within the limits has, and too few to overflow 32 bits. */
enum { MAX_DIGITS = 9 };

static const char TOO_LARGE[] = "the request is larger than 1 MiB";
static const char LINE_TOO_LONG[] = "the inline request is longer than 64 KiB";
static const char TOO_MANY_WORDS[] = "the request has more than 128 words";

typedef struct cursor {
    const char *next;
    const char *end;
    request *parsed;
} cursor;

static parseResult refuse(cursor *at, const char *problem) {
    at->parsed->problem = problem;
    return PARSE_REFUSED;
}

static parseResult expect(cursor *at, const char *text, const char *problem) {
    for (; *text; text++, at->next++) {
        if (at->next == at->end) return PARSE_INCOMPLETE;
        if (*at->next != *text) return refuse(at, problem);
    }
    return PARSE_DONE;
}

/* Reads a line such as "*2\r\n" or "$5\r\n". */
static parseResult readLength(cursor *at, const char *marker, size_t *length) {
    parseResult result = expect(at, marker, "an element of the array does not start with $");
    if (result != PARSE_DONE) return result;

    int digits = 0;
    for (*length = 0; at->next < at->end && isdigit((unsigned char)*at->next); at->next++) {
        if (++digits > MAX_DIGITS) return refuse(at, "a length has too many digits");
        *length = *length * 10 + (size_t)(*at->next - '0');
    }
    if (digits == 0 && at->next < at->end) return refuse(at, "a length is not a natural number");
    return expect(at, "\r\n", "a length is not followed by CRLF");
}

static parseResult readString(cursor *at, word *string) {
    parseResult result = readLength(at, "$", &string->length);
    if (result != PARSE_DONE) return result;
    if (string->length > REQUEST_MAX_BYTES) return refuse(at, TOO_LARGE);
    if (string->length > (size_t)(at->end - at->next)) return PARSE_INCOMPLETE;

    string->bytes = at->next;
    at->next += string->length;
    return expect(at, "\r\n", "a string does not end where its length says");
}

static parseResult readArray(cursor *at) {
    request *parsed = at->parsed;
    parseResult result = readLength(at, "*", &parsed->wordCount);
    if (result != PARSE_DONE) return result;
    if (parsed->wordCount > REQUEST_MAX_WORDS) return refuse(at, TOO_MANY_WORDS);

    for (size_t i = 0; i < parsed->wordCount && result == PARSE_DONE; i++)
        result = readString(at, &parsed->words[i]);
    return result;
}

static bool isSeparator(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Reads a bare word or one in quotes, from a line whose '\n' is at `lineEnd`. */
static parseResult readWord(cursor *at, const char *lineEnd, word *found) {
    const char *start = at->next;
    if (*start != '"' && *start != '\'') {
        while (!isSeparator(*at->next))
            at->next++;
        *found = (word){start, (size_t)(at->next - start)};
        return PARSE_DONE;
    }

    const char *closing = memchr(start + 1, *start, (size_t)(lineEnd - start));
    if (!closing || !isSeparator(closing[1])) return refuse(at, "the quotes are unbalanced");
    *found = (word){start + 1, (size_t)(closing - start - 1)};
    if (memchr(found->bytes, '\\', found->length))
        return refuse(at, "escapes in quotes are not supported, so send an array");
    at->next = closing + 1;
    return PARSE_DONE;
}

static parseResult readInline(cursor *at) {
    request *parsed = at->parsed;
    const char *lineEnd = memchr(at->next, '\n', (size_t)(at->end - at->next));
    if (!lineEnd) return PARSE_INCOMPLETE;

    parseResult result = PARSE_DONE;
    while (at->next <= lineEnd && result == PARSE_DONE) {
        if (isSeparator(*at->next))
            at->next++;
        else if (parsed->wordCount == REQUEST_MAX_WORDS)
            result = refuse(at, TOO_MANY_WORDS);
        else
            result = readWord(at, lineEnd, &parsed->words[parsed->wordCount++]);
    }
    return result;
}

parseResult parseRequest(const char *input, size_t available, request *parsed) {
    if (available == 0) return PARSE_INCOMPLETE;
    bool isArray = input[0] == '*';
    size_t limit = isArray ? REQUEST_MAX_BYTES : REQUEST_MAX_LINE_BYTES;

    /* Seeing nothing past the limit gives one answer, however much has arrived behind it. */
    cursor at = {input, input + (available < limit ? available : limit), parsed};
    parsed->wordCount = 0;
    parseResult result = isArray ? readArray(&at) : readInline(&at);
    if (result == PARSE_INCOMPLETE && available >= limit)
        return refuse(&at, isArray ? TOO_LARGE : LINE_TOO_LONG);
    parsed->length = (size_t)(at.next - input);
    return result;
}
