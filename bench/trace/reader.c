/* Turns rows into steps, and checks what can be checked without running timers. */
#include "labels.h"
#include "message.h"
#include "numbers.h"
#include "steps.h"
#include "table.h"

#include <limits.h>
#include <stdlib.h>

/* The replay recurses for each open callback. */
enum { MAX_NESTING = 1000 };

static const struct {
    const char *name;
    bool hasId;
    bool hasDelay;
} events[] = {
    [STEP_CREATE] = {"create", true, true},  [STEP_RESET] = {"reset", true, true},
    [STEP_DELETE] = {"delete", true, false}, [STEP_SEARCH] = {"search", false, false},
    [STEP_PHASE] = {"phase", false, false},  [STEP_PASS] = {"pass", false, false},
    [STEP_FIRE] = {"fire", true, false},     [STEP_REARM] = {"rearm", true, true},
    [STEP_RETURN] = {"return", true, false}, [STEP_END] = {"end", true, false},
    [STEP_START] = {"start", false, false},  [STEP_STOP] = {"stop", false, false},
};

typedef struct Reader {
    Trace *trace;
    Table table;
    Row row;
    TraceMessage fault; /* What is wrong with the row, */
    Column faultColumn; /* and where. */
    Labels labels;
    const Step *last;
    Step *unpairedSearch;
    int depth;
    const Step *openCallbacks[MAX_NESTING];
} Reader;

static bool refuseCell(Reader *reader, Column column, const char *cause) {
    CsvCell cell = reader->row.cells[column];
    const char *name = traceColumnNames[column];
    reader->faultColumn = column;
    if (cell.length == 0) return traceSay(&reader->fault, 0, "%s is missing", name);
    return traceSay(&reader->fault, 0, "%s \"%.*s\" %s", name, CSV_EXCERPT(cell), cause);
}

static bool checkPresence(Reader *reader, Column column, bool wanted) {
    return (reader->row.cells[column].length > 0) == wanted ||
           refuseCell(reader, column, "does not belong with this event: leave the cell empty");
}

static bool readDuration(Reader *reader, Column column, long long *nanoseconds) {
    if (!checkPresence(reader, column, true)) return false;
    const char *cause = traceParseDuration(reader->row.cells[column], nanoseconds);
    return !cause || refuseCell(reader, column, cause);
}

static bool readEvent(Reader *reader, Step *step) {
    for (unsigned kind = 0; kind < sizeof events / sizeof *events; kind++) {
        step->kind = kind;
        if (csvCellIs(reader->row.cells[COLUMN_EVENT], events[kind].name)) return true;
    }
    return refuseCell(reader, COLUMN_EVENT,
                      "is not one of create, reset, delete, search, phase, pass, fire, rearm, "
                      "return, end, start and stop");
}

static bool readCells(Reader *reader, Step *step) {
    if (!readEvent(reader, step) || !readDuration(reader, COLUMN_TIME, &step->time)) return false;
    if (step->time < 0) return refuseCell(reader, COLUMN_TIME, "is negative");
    if (reader->last && step->time < reader->last->time)
        return refuseCell(reader, COLUMN_TIME,
                          "goes back: rows must be in the order in which they happened");
    if (!checkPresence(reader, COLUMN_ID, events[step->kind].hasId)) return false;
    if (events[step->kind].hasId && traceLooksRounded(reader->row.cells[COLUMN_ID]))
        return refuseCell(reader, COLUMN_ID,
                          "may have been rounded by a spreadsheet: take the original file, or "
                          "start each id with a letter");
    if (!events[step->kind].hasDelay) return checkPresence(reader, COLUMN_DELAY, false);
    long long delay = 0;
    if (!readDuration(reader, COLUMN_DELAY, &delay)) return false;
    step->deadline = traceAddSaturating(step->time, delay);
    return true;
}

/* An id that is still listed may have ended by falling due, which only the replay can tell. */
static bool createTimer(Reader *reader, Step *step) {
    CsvCell id = reader->row.cells[COLUMN_ID];
    step->timer = labelsFind(&reader->labels, id);
    if (step->timer == NO_TIMER) step->timer = labelsAdd(&reader->labels, id);
    return step->timer != NO_TIMER || traceSay(&reader->fault, 0, "out of memory");
}

static Label *findTimer(Reader *reader, Step *step) {
    step->timer = labelsFind(&reader->labels, reader->row.cells[COLUMN_ID]);
    if (step->timer != NO_TIMER) return &reader->labels.byTimer[step->timer];
    refuseCell(reader, COLUMN_ID, "is unknown: no row above creates it, or it has ended");
    return NULL;
}

static bool resetTimer(Reader *reader, Step *step) {
    Label *label = findTimer(reader, step);
    if (label) label->wasReset = true;
    return label != NULL;
}

static bool deleteTimer(Reader *reader, Step *step) {
    const Label *label = findTimer(reader, step);
    if (!label) return false;
    labelsUnlist(&reader->labels, step->timer);
    if (!label->running) labelsRecycle(&reader->labels, step->timer);
    return true;
}

static bool openCallback(Reader *reader, Step *step) {
    Label *label = findTimer(reader, step);
    if (!label) return false;
    if (label->running)
        return refuseCell(reader, COLUMN_ID,
                          "fires while its callback is open: close that with rearm, end or return");
    if (reader->depth == MAX_NESTING)
        return traceSay(&reader->fault, 0,
                        "more than %d callbacks are open: close each with rearm, end or return",
                        MAX_NESTING);
    label->running = true;
    label->wasReset = false;
    reader->openCallbacks[reader->depth++] = step;
    return true;
}

static bool closeCallback(Reader *reader, Step *step) {
    if (reader->depth > 0) step->timer = reader->openCallbacks[reader->depth - 1]->timer;
    if (reader->depth == 0 ||
        !labelsMatch(&reader->labels, step->timer, reader->row.cells[COLUMN_ID]))
        return refuseCell(reader, COLUMN_ID,
                          "is not the timer whose callback is open: a fire row must come first");
    Label *label = &reader->labels.byTimer[step->timer];
    if (step->kind == STEP_REARM && !label->listed)
        return refuseCell(reader, COLUMN_ID, "was deleted in its callback, and cannot rearm");
    if (step->kind == STEP_RETURN && label->listed && !label->wasReset)
        return refuseCell(reader, COLUMN_ID,
                          "was neither reset nor deleted in its callback: use rearm or end");
    reader->depth--;
    label->running = false;
    if (step->kind == STEP_END && label->listed) labelsUnlist(&reader->labels, step->timer);
    if (!label->listed) labelsRecycle(&reader->labels, step->timer);
    return true;
}

static bool followTimers(Reader *reader, Step *step) {
    if (reader->last && (step->kind == STEP_START || reader->last->kind == STEP_STOP))
        return traceSay(&reader->fault, 0,
                        "a trace holds one loop, so start is its first row and stop its last");
    switch (step->kind) {
    case STEP_CREATE:
        return createTimer(reader, step);
    case STEP_RESET:
        return resetTimer(reader, step);
    case STEP_DELETE:
        return deleteTimer(reader, step);
    case STEP_FIRE:
        return openCallback(reader, step);
    case STEP_REARM:
    case STEP_RETURN:
    case STEP_END:
        return closeCallback(reader, step);
    default:
        return true;
    }
}

static void keepStep(Reader *reader, Step *step) {
    TraceSummary *summary = &reader->trace->summary;
    unsigned kind = step->kind;
    summary->rows++;
    summary->creates += kind == STEP_CREATE;
    summary->resets += kind == STEP_RESET || kind == STEP_REARM;
    summary->deletes += kind == STEP_DELETE;
    summary->searches += kind == STEP_SEARCH || kind == STEP_PASS;
    summary->phases += kind == STEP_PHASE || kind == STEP_PASS;
    reader->last = step;

    if (kind == STEP_PHASE && reader->unpairedSearch) {
        reader->unpairedSearch->kind = STEP_SEARCH_OF_PASS;
        step->kind = STEP_PHASE_OF_PASS;
    }
    if (kind != STEP_CREATE && kind != STEP_RESET && kind != STEP_DELETE)
        reader->unpairedSearch = kind == STEP_SEARCH ? step : NULL;
}

/* Whether more text could have mended or changed this column of the row. */
static bool mayBeCut(const Reader *reader, Column column) {
    return reader->row.unterminated && column != COLUMN_COUNT &&
           reader->table.positions[column] >= reader->row.width;
}

/* No event's name starts another's, but a number or an id that was cut can still be valid. */
static void noteDoubtfulEnd(Reader *reader) {
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (column != COLUMN_EVENT && mayBeCut(reader, column) && reader->row.cells[column].length)
            traceSay(&reader->trace->summary.notice, reader->row.line,
                     "the last row has no line end; it is replayed, but if the file was cut off "
                     "then %s \"%.*s\" may be incomplete",
                     traceColumnNames[column], CSV_EXCERPT(reader->row.cells[column]));
}

static bool readRow(Reader *reader, TraceMessage *error) {
    TraceSummary *summary = &reader->trace->summary;
    const Row *row = &reader->row;
    Step *step = &reader->trace->steps[summary->rows];
    *step = (Step){.line = (unsigned)row->line};
    reader->faultColumn = COLUMN_COUNT;
    if (row->openQuote) {
        traceSay(&reader->fault, 0, "a quote is never closed");
    } else if (readCells(reader, step) && followTimers(reader, step)) {
        keepStep(reader, step);
        if (row->unterminated) noteDoubtfulEnd(reader);
        return true;
    } else if (!mayBeCut(reader, reader->faultColumn)) {
        return traceSay(error, row->line, "%s", reader->fault.text);
    }
    summary->cutOff = true;
    traceSay(&summary->notice, row->line,
             "the trace is cut off in this row, and replays up to its last whole row (%s)",
             reader->fault.text);
    return true;
}

static bool readRows(Reader *reader, TraceMessage *error) {
    while (reader->table.cursor.next < reader->table.cursor.end) {
        if (!tableReadRow(&reader->table, &reader->row, error)) return false;
        if ((!reader->row.blank || reader->row.openQuote) && !readRow(reader, error)) return false;
    }
    return true;
}

static void noteMissingRows(const Reader *reader) {
    TraceSummary *summary = &reader->trace->summary;
    bool stopMissing =
        reader->trace->steps[0].kind == STEP_START && reader->last->kind != STEP_STOP;
    if (!summary->cutOff && stopMissing)
        traceSay(&summary->notice, reader->last->line,
                 "the trace is cut off after this row, and replays up to here (it has no stop row: "
                 "the program did not delete its loop, or the disk filled up)");
    else if (!summary->cutOff && reader->depth > 0)
        traceSay(&summary->notice, reader->openCallbacks[reader->depth - 1]->line,
                 "the trace is cut off inside the callback that starts here, and replays up to its "
                 "last whole row (no rearm, end or return follows)");
    summary->cutOff = summary->cutOff || stopMissing || reader->depth > 0;
    if (summary->searches + summary->phases == 0)
        traceSay(&summary->notice, 0,
                 "the trace has no search, phase or pass rows, so it leaves out the main cost of "
                 "the list and cannot rank the strategies fairly");
}

/* The loop counts a negative deadline as 0, which would lose the order of those that lay before
 * the trace began. So all times move later, as far as there is room. */
static void liftPastDeadlines(Step *steps, size_t count) {
    long long lift = 0;
    for (size_t i = 0; i < count; i++)
        if (-steps[i].deadline > lift) lift = -steps[i].deadline;
    long long room = LLONG_MAX - 1 - steps[count - 1].time;
    if (lift > room) lift = room;
    for (size_t i = 0; lift > 0 && i < count; i++) {
        steps[i].time += lift;
        steps[i].deadline = traceAddSaturating(steps[i].deadline, lift);
    }
}

bool traceRead(Trace *trace, const char *text, size_t length, TraceMessage *error) {
    /* After a power cut, a file can end in blocks that were never written. */
    while (length > 0 && text[length - 1] == '\0')
        length--;
    size_t lines = csvCountLines(text, length, TRACE_MAX_LINES);
    if (lines > TRACE_MAX_LINES)
        return traceSay(error, 0, "the trace has more than %d lines: shorten it with head -n",
                        TRACE_MAX_LINES);
    Reader reader = {.trace = trace};
    if (!tableOpen(&reader.table, text, length, error)) return false;
    /* The header's line leaves room for the step past the last. */
    trace->steps = calloc(lines, sizeof *trace->steps);
    if (!trace->steps) return traceSay(error, 0, "out of memory");

    bool whole = readRows(&reader, error);
    trace->highestTimer = reader.labels.highest;
    labelsFree(&reader.labels);
    if (!whole) return false;
    if (!reader.last) {
        *error = trace->summary.notice;
        return traceSay(error, 0, "the trace has no whole row below its header");
    }

    noteMissingRows(&reader);
    trace->summary.durationNs = reader.last->time - trace->steps[0].time;
    liftPastDeadlines(trace->steps, (size_t)trace->summary.rows);
    trace->steps[trace->summary.rows] = (Step){.kind = STEP_PAST_LAST};
    return true;
}
