#include "transcript.h"

#include "helpers.h"

#include <string.h>

enum { LINES_AT_EACH_END = 40 };

void appendLine(Transcript *transcript, Line line) {
    transcript->lines = withRoomForOne(transcript->lines, transcript->length, sizeof(Line));
    transcript->lines[transcript->length++] = line;
}

bool lineSatisfies(const Line *actual, const Line *expected) {
    if (actual->format != expected->format || actual->depth != expected->depth) return false;
    if (expected->isCeiling) return actual->values[0] <= expected->values[0];
    return memcmp(actual->values, expected->values, sizeof actual->values) == 0;
}

void renderLine(const Line *line, char text[LINE_TEXT_SIZE]) {
    const long long *v = line->values;
    snprintf(text, LINE_TEXT_SIZE, line->format, v[0], v[1], v[2], v[3], v[4]);
}

void printTranscript(FILE *out, const Transcript *transcript, size_t length) {
    size_t total = 0, seen = 0;
    for (size_t i = 0; i < length; i++)
        total += !transcript->lines[i].isDetail;
    for (size_t i = 0; i < length; i++) {
        const Line *line = &transcript->lines[i];
        if (line->isDetail) continue;
        seen++;
        if (seen <= LINES_AT_EACH_END || seen + LINES_AT_EACH_END > total) {
            char text[LINE_TEXT_SIZE];
            renderLine(line, text);
            fprintf(out, "%*s%s\n", 4 + 2 * line->depth, "", text);
        } else if (seen == LINES_AT_EACH_END + 1) {
            fprintf(out, "    (%zu more lines)\n", total - LINES_AT_EACH_END - LINES_AT_EACH_END);
        }
    }
}
