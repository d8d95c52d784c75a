#include "labels.h"

#include <ctype.h>
#include <stdlib.h>

/* FNV-1a. Its low bits mix poorly, so the high ones are folded in. */
static uint32_t *bucketOf(const Labels *labels, CsvCell name) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < name.length; i++)
        hash = (hash ^ (uint64_t)tolower((unsigned char)name.text[i])) * 0x100000001b3;
    return &labels->buckets[(hash ^ hash >> 32) & (labels->capacity - 1)];
}

static void list(Labels *labels, uint32_t timer) {
    uint32_t *bucket = bucketOf(labels, labels->byTimer[timer].name);
    labels->byTimer[timer].next = *bucket;
    *bucket = timer;
}

static bool grow(Labels *labels) {
    uint32_t capacity = labels->capacity ? labels->capacity * 2 : 64;
    Label *byTimer = realloc(labels->byTimer, capacity * sizeof *byTimer);
    if (!byTimer) return false;
    labels->byTimer = byTimer;
    uint32_t *buckets = calloc(capacity, sizeof *buckets);
    if (!buckets) return false;
    free(labels->buckets);
    labels->buckets = buckets;
    labels->capacity = capacity;
    for (uint32_t timer = 1; timer <= labels->highest; timer++)
        if (byTimer[timer].listed) list(labels, timer);
    return true;
}

bool labelsMatch(const Labels *labels, uint32_t timer, CsvCell name) {
    CsvCell held = labels->byTimer[timer].name;
    if (held.length != name.length) return false;
    for (size_t i = 0; i < name.length; i++)
        if (tolower((unsigned char)held.text[i]) != tolower((unsigned char)name.text[i]))
            return false;
    return true;
}

uint32_t labelsFind(const Labels *labels, CsvCell name) {
    uint32_t timer = labels->capacity ? *bucketOf(labels, name) : NO_TIMER;
    while (timer != NO_TIMER && !labelsMatch(labels, timer, name))
        timer = labels->byTimer[timer].next;
    return timer;
}

uint32_t labelsAdd(Labels *labels, CsvCell name) {
    uint32_t timer = labels->spare;
    if (timer != NO_TIMER) {
        labels->spare = labels->byTimer[timer].next;
    } else {
        if (labels->highest + 1 >= labels->capacity && !grow(labels)) return NO_TIMER;
        timer = ++labels->highest;
    }
    labels->byTimer[timer] = (Label){.name = name, .listed = true};
    list(labels, timer);
    return timer;
}

void labelsUnlist(Labels *labels, uint32_t timer) {
    Label *label = &labels->byTimer[timer];
    uint32_t *link = bucketOf(labels, label->name);
    while (*link != timer)
        link = &labels->byTimer[*link].next;
    *link = label->next;
    label->listed = false;
}

void labelsRecycle(Labels *labels, uint32_t timer) {
    labels->byTimer[timer].next = labels->spare;
    labels->spare = timer;
}

void labelsFree(Labels *labels) {
    free(labels->byTimer);
    free(labels->buckets);
}
