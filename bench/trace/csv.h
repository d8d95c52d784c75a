/* Splits CSV text into cells, in place. Lines end in LF, CRLF or CR. */
#ifndef AETIMERS_BENCH_TRACE_CSV_H
#define AETIMERS_BENCH_TRACE_CSV_H

#include <stdbool.h>
#include <stddef.h>

/* Without its quotes and the blanks around it. A doubled quote stays doubled. */
typedef struct CsvCell {
    const char *text;
    size_t length;
} CsvCell;

/* The arguments for "%.*s" in a message. */
#define CSV_EXCERPT(cell) (int)((cell).length < 40 ? (cell).length : 40), (cell).text

typedef struct CsvCursor {
    const char *next;
    const char *end;
    char separator;
    long line; /* Of `next`, from 1. */
} CsvCursor;

typedef enum CsvCellEnd {
    CSV_SEPARATOR,
    CSV_LINE_END,
    CSV_TEXT_END,
    CSV_OPEN_QUOTE,
    CSV_TEXT_AFTER_QUOTE
} CsvCellEnd;

CsvCellEnd csvReadCell(CsvCursor *cursor, CsvCell *cell);
/* Takes the rest of the line as it stands, whatever quotes it has. */
CsvCell csvReadLine(CsvCursor *cursor);
/* Stops counting once it is past `limit`. */
size_t csvCountLines(const char *text, size_t length, size_t limit);
/* Ignores letter case. */
bool csvCellIs(CsvCell cell, const char *word);

#endif
