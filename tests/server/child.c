#include "child.h"

#include <ae_ext.h>
#include <check.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

child startChild(const char *const *arguments) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    child program = {.pid = fork()};
    ck_assert_int_ne(program.pid, -1);
    if (program.pid == 0) {
        signal(SIGPIPE, SIG_DFL); /* Ignoring it is inherited, and would hide a missing guard. */
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execvp(arguments[0], (char *const *)arguments);
        perror(arguments[0]);
        _exit(127);
    }
    close(ends[1]);
    program.output = fdopen(ends[0], "r");
    ck_assert_ptr_nonnull(program.output);
    return program;
}

const char *awaitLine(child *program, const char *part) {
    while (fgets(program->text, sizeof program->text, program->output))
        if (strstr(program->text, part)) return program->text;
    ck_abort_msg("no line with '%s'; the last was '%.500s'", part, program->text);
}

const char *awaitExit(child *program, int status) {
    size_t length = fread(program->text, 1, sizeof program->text - 1, program->output);
    program->text[length] = '\0';
    fclose(program->output);
    int outcome = 0;
    ck_assert_int_eq(waitpid(program->pid, &outcome, 0), program->pid);
    ck_assert_msg(WIFEXITED(outcome) && WEXITSTATUS(outcome) == status,
                  "expected exit %d, got wait status %#x after '%.1500s'", status, outcome,
                  program->text);
    return program->text;
}

const char *outputOf(const char *const *arguments, int status) {
    static child program;
    program = startChild(arguments);
    return awaitExit(&program, status);
}

child startServer(const char *const *arguments) {
    child server = startChild(arguments);
    const char *line = awaitLine(&server, "listening on 127.0.0.1:");
    server.port = (int)strtol(strchr(line, ':') + 1, NULL, 10);
    ck_assert_int_gt(server.port, 0);
    return server;
}

void stopServer(child *server) {
    ck_assert_int_eq(kill(server->pid, SIGTERM), 0);
    awaitExit(server, 0);
}

long long reported(const child *server, const char *name) {
    const char *last = NULL;
    for (const char *at = strstr(server->text, name); at; at = strstr(at + 1, name))
        last = at;
    ck_assert_msg(last, "no '%s' in '%.500s'", name, server->text);
    return strtoll(last + strlen(name) + 1, NULL, 10);
}

void useStrategy(int index) {
    const char *name = aeGetTimerNameAt(index);
    ck_assert_ptr_nonnull(name);
    ck_assert_int_eq(setenv("AE_TIMER", name, 1), 0);
}

void assertContains(const char *text, const char *part) {
    ck_assert_msg(strstr(text, part), "no '%s' in '%.1500s'", part, text);
}
