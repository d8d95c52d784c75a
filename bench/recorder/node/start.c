/* Runs before main. If the program is Node.js, has it load timers.cjs, by way of NODE_OPTIONS.
 *
 * Each process does that for itself, and the script takes the option out again. So the program sees
 * its own NODE_OPTIONS, and a child is recorded whatever the program gives it as that. */
#include "../preload/hooks.h"
#include "../preload/log.h"
#include "../preload/warn.h"
#include "binding.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* node::Start, which is NULL in any other program. Bun and Deno have Node-API, but not this. */
__attribute__((weak)) int nodeStart(int, char **) __asm__("_ZN4node5StartEiPPc");

/* The starts of flags under which Node refuses the script, or would take our NODE_OPTIONS in place
 * of those in a file. */
static const char *const hostileFlags[] = {
    "--permission",     "--experimental-permission",  "--experimental-policy",
    "--build-snapshot", "--experimental-config-file", "--experimental-default-config-file",
    "--config-file"};

static bool startsWith(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether a word of `text` starts with the flag. Node takes _ for -, and NODE_OPTIONS may quote. */
static bool hasFlag(const char *text, const char *flag) {
    const char *wanted = flag;
    for (; *text && !(wanted && !*wanted); text++) {
        if (*text == ' ')
            wanted = flag;
        else if (wanted && *text != '"')
            wanted = (*text == '_' ? '-' : *text) == *wanted ? wanted + 1 : NULL;
    }
    return wanted && !*wanted;
}

/* Whether the arguments from this one on are surely the program's, and not Node's. A word that
 * follows a flag may be that flag's value. */
static bool endsNodesFlags(char **argument) {
    bool mayBeValue = argument[-1][0] == '-' && !strchr(argument[-1], '=');
    return !*argument || strcmp(*argument, "--") == 0 || (**argument != '-' && !mayBeValue);
}

static const char *findHostileFlag(char **arguments, const char *options) {
    for (size_t i = 0; i < sizeof hostileFlags / sizeof *hostileFlags; i++) {
        if (options && hasFlag(options, hostileFlags[i])) return hostileFlags[i];
        for (char **argument = arguments + 1; !endsNodesFlags(argument); argument++)
            if (startsWith(*argument, "--") && hasFlag(*argument, hostileFlags[i]))
                return hostileFlags[i];
    }
    return NULL;
}

/* A pipe is not read, since Node would then find it empty. */
static bool maySetOptions(const char *path) {
    struct stat found;
    if (!path || stat(path, &found) != 0) return false;
    FILE *file = S_ISREG(found.st_mode) ? fopen(path, "re") : NULL;
    if (!file) return true;
    char *line = NULL;
    size_t capacity = 0;
    bool sets = false;
    while (!sets && getline(&line, &capacity, file) > 0)
        sets = line[0] != '#' && strstr(line, "NODE_OPTIONS");
    free(line);
    fclose(file);
    return sets;
}

/* Node ignores the NODE_OPTIONS of an --env-file if the environment has one. */
static bool envFileSetsOptions(char **arguments) {
    for (char **argument = arguments; *argument; argument++) {
        const char *equals = strchr(*argument, '=');
        if (startsWith(*argument, "--env-file") && maySetOptions(equals ? equals + 1 : argument[1]))
            return true;
    }
    return false;
}

static const char *requireOption(void) {
    static char option[2 * PATH_MAX + 32];
    char path[PATH_MAX], *end = stpcpy(option, "--require=\"");
    for (const char *at = besideRecorder("timers.cjs", path); *at; at++) {
        if (*at == '"' || *at == '\\') *end++ = '\\';
        *end++ = *at;
    }
    stpcpy(end, "\"");
    return option;
}

/* A parent that never ran the script, as under --run or --watch, has left our option in. */
static const char *restoreOwnOptions(const char *option) {
    const char *options = getenv("NODE_OPTIONS");
    if (options && strcmp(options, option) == 0)
        unsetenv("NODE_OPTIONS");
    else if (options && startsWith(options, option))
        setenv("NODE_OPTIONS", options + strlen(option) + 1, 1);
    return getenv("NODE_OPTIONS");
}

static void prepareNode(char **arguments) {
    /* All of a thread's timers stand behind one of libuv's, whose trace would mislead. */
    ignoreLibrary(LIBUV);
    accountForProcess();
    const char *option = requireOption(), *options = restoreOwnOptions(option);
    const char *hostileFlag = findHostileFlag(arguments, options);
    char *joined = NULL;
    if (!nodeIsNewEnough()) {
        warn("Node.js was not recorded: it is older than 16.15");
    } else if (hostileFlag) {
        warn("Node.js was not recorded: it cannot load the recorder under %s", hostileFlag);
    } else if (!options && envFileSetsOptions(arguments)) {
        warn("Node.js was not recorded: its --env-file sets NODE_OPTIONS, or is a pipe that may. "
             "Set that in the environment instead");
    } else if (asprintf(&joined, options ? "%s %s" : "%s", option, options) >= 0) {
        registerNodeBinding(option);
        setenv("NODE_OPTIONS", joined, 1);
        free(joined);
    }
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void recogniseNode(int count, char **arguments) {
    int savedErrno = errno;
    if (nodeStart && count > 0) prepareNode(arguments);
    errno = savedErrno;
}
