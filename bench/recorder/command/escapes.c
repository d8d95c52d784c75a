#include "escapes.h"
#include "support.h"
#include "warnings.h"

#include <elf.h>
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD_LIBRARY "libaerecord.so"

/* A file of /proc/PID, with a zero byte after it. It is empty if it cannot be read. */
typedef struct Contents {
    char *bytes;
    size_t count;
} Contents;

static Contents readAbout(pid_t pid, const char *name) {
    Contents contents = {0};
    char *path = formatted("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "r");
    for (int byte = 0; byte != EOF; contents.count += byte != EOF) {
        byte = file ? getc_unlocked(file) : EOF;
        contents.bytes = grown(contents.bytes, contents.count, 1);
        contents.bytes[contents.count] = (char)(byte == EOF ? 0 : byte);
    }
    if (file) fclose(file);
    free(path);
    return contents;
}

static bool holds(pid_t pid, const char *name, const void *wanted, size_t size) {
    Contents contents = readAbout(pid, name);
    bool isFound = memmem(contents.bytes, contents.count, wanted, size) != NULL;
    free(contents.bytes);
    return isFound;
}

static glob_t listAbout(pid_t pid, const char *names) {
    glob_t paths = {0};
    char *pattern = formatted("/proc/%d/%s", pid, names);
    glob(pattern, GLOB_NOSORT, NULL, &paths);
    free(pattern);
    return paths;
}

static bool hasEpoll(pid_t pid) {
    glob_t descriptors = listAbout(pid, "fd/*");
    bool isFound = false;
    for (size_t i = 0; i < descriptors.gl_pathc && !isFound; i++) {
        char target[32] = "";
        isFound = readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 &&
                  strcmp(target, "anon_inode:[eventpoll]") == 0;
    }
    globfree(&descriptors);
    return isFound;
}

static const char *causeOfEscape(pid_t pid, const char *mappings) {
    const Elf64_auxv_t isPrivileged = {AT_SECURE, {1}};
    if (!strstr(mappings, "/ld-")) return "it is statically linked, as Go programs are";
    if (holds(pid, "auxv", &isPrivileged, sizeof isPrivileged))
        return "it is set-uid or has capabilities, and so ignores LD_PRELOAD";
    if (!holds(pid, "environ", PRELOAD_LIBRARY, strlen(PRELOAD_LIBRARY)))
        return "it was started without the recorder's LD_PRELOAD, as happens under sudo, "
               "under env -i, or if its parent gives it an environment of its own";
    return "it cannot load " PRELOAD_LIBRARY ", whose folder its user must be able to read";
}

static void warnIfEscaped(pid_t pid) {
    Contents mappings = readAbout(pid, "maps");
    bool isBeingLoaded = strstr(mappings.bytes, "/ld-") && !strstr(mappings.bytes, "/libc");
    bool isOurHelper = strstr(mappings.bytes, "/ae-record\n");
    bool hasLibrary = strstr(mappings.bytes, "/libev.so") || strstr(mappings.bytes, "/libuv.so") ||
                      strstr(mappings.bytes, "/libevent");
    bool hasEscaped = mappings.count && !strstr(mappings.bytes, PRELOAD_LIBRARY) &&
                      !isBeingLoaded && !isOurHelper && (hasLibrary || hasEpoll(pid));
    if (hasEscaped) {
        Contents name = readAbout(pid, "comm");
        warn("%.*s: it is not recorded, since %s", (int)strcspn(name.bytes, "\n"), name.bytes,
             causeOfEscape(pid, mappings.bytes));
        free(name.bytes);
    }
    free(mappings.bytes);
}

void warnOfEscapes(pid_t ancestor) {
    glob_t lists = listAbout(ancestor, "task/*/children");
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        Contents children = readAbout(ancestor, strstr(lists.gl_pathv[i], "task/"));
        char *rest = children.bytes;
        for (pid_t child; (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
            warnIfEscaped(child);
            warnOfEscapes(child);
        }
        free(children.bytes);
    }
    globfree(&lists);
}
