/* What a script did and saw. The model's run writes it, and the library's run must repeat it. */
#ifndef AETIMERS_TESTS_TRANSCRIPT_H
#define AETIMERS_TESTS_TRANSCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { LINE_VALUES = 5, LINE_TEXT_SIZE = 160 };

/* Kept as numbers, since only the lines of a failure are ever read. */
typedef struct Line {
    const char *format; /* With a %lld for each value that is used. */
    long long values[LINE_VALUES];
    int depth;
    bool isDetail;  /* Left out of a listing. */
    bool isCeiling; /* The first value may be lower than the model's. */
} Line;

typedef struct Transcript {
    Line *lines; /* To be freed. */
    size_t length;
} Transcript;

void appendLine(Transcript *transcript, Line line);
bool lineSatisfies(const Line *actual, const Line *expected);
void renderLine(const Line *line, char text[LINE_TEXT_SIZE]);
/* Lists the first `length` lines, without the middle if they are many. */
void printTranscript(FILE *out, const Transcript *transcript, size_t length);

#endif
