/* Runs the small examples of the manual under each strategy. */
#include "child.h"
#include "main.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double numberAfter(const char *text, const char *label) {
    assertContains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

START_TEST(hello_ticks_three_times) {
    useStrategy(_i);
    ck_assert_str_eq(outputOf(ARGUMENTS(EXAMPLE("hello")), 0), "tick 1\ntick 2\ntick 3\n");
}
END_TEST

START_TEST(periodic_ticks_stay_on_their_grid_and_skip_what_was_missed) {
    enum { PERIOD_MS = 20, TICKS = 6, SLOW_TICK = 3 };
    useStrategy(_i);
    const char *line = outputOf(ARGUMENTS(EXAMPLE("periodic")), 0);
    double dueMs = PERIOD_MS;
    for (int tick = 1; tick <= TICKS; tick++) {
        ck_assert_double_eq(numberAfter(line, "due at "), dueMs);
        double skipped = numberAfter(line, "skipped ");
        ck_assert_double_ge(skipped, tick == SLOW_TICK ? 2 : 0);
        dueMs += (skipped + 1) * PERIOD_MS;
        line = strchr(line, '\n') + 1;
    }
    ck_assert_str_eq(line, "");
}
END_TEST

START_TEST(the_last_wake_up_is_not_lost) {
    useStrategy(_i);
    child program = startChild(ARGUMENTS(EXAMPLE("wake")));
    awaitLine(&program, "1000 of 1000 jobs done");
    ck_assert_str_eq(awaitExit(&program, 0), "");
}
END_TEST

START_TEST(a_host_loop_serves_timers_and_files_without_spinning) {
    useStrategy(_i);
    const char *output = outputOf(ARGUMENTS(EXAMPLE("embed")), 0);
    assertContains(output, "the timer wrote x\nthe file event read x\n");
    ck_assert_double_le(numberAfter(output, "the host took "), 20);
}
END_TEST

START_TEST(the_monitor_finds_all_three_faults) {
    const char *output = outputOf(ARGUMENTS(EXAMPLE("monitor")), 0);
    assertContains(output, " ms in the file handler readRequest\n");
    assertContains(output, " ms in the timer compact\n");
    assertContains(output, "late by ");
    assertContains(output, "1000000 timers: requestTimedOut\n");
}
END_TEST

START_TEST(the_queue_times_out_the_requests_that_were_not_answered) {
    ck_assert_str_eq(outputOf(ARGUMENTS(EXAMPLE("queue")), 0),
                     "fetch timed out\nstore timed out\n");
}
END_TEST

static void writeFile(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    ck_assert_int_eq(fclose(file), 0);
}

/* The daemon leaves the process group. If the test fails, its next log line ends it by SIGPIPE. */
START_TEST(the_daemon_counts_forks_reloads_and_stops) {
    useStrategy(_i);
    char folder[] = "/tmp/ae-daemon-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    writeFile("two", "\n\n");
    writeFile("three", "\n\n\n");
    assertContains(outputOf(ARGUMENTS(EXAMPLE("daemon"), "config"), 1), "config: No such file");

    writeFile("config", "two\n");
    child program = startChild(ARGUMENTS(EXAMPLE("daemon"), "config"));
    pid_t pid = (pid_t)numberAfter(awaitLine(&program, "running as"), "process ");
    ck_assert(pid > 1 && pid != program.pid);
    awaitLine(&program, "counted 2 lines");
    awaitLine(&program, "changed to 2 lines");
    awaitLine(&program, "a child finished");

    writeFile("config", "");
    ck_assert_int_eq(kill(pid, SIGHUP), 0);
    awaitLine(&program, "must name a file");
    awaitLine(&program, "counted 2 lines");

    writeFile("config", "three\n");
    ck_assert_int_eq(kill(pid, SIGHUP), 0);
    awaitLine(&program, "changed to 3 lines");
    awaitLine(&program, "a child finished");

    ck_assert_int_eq(kill(pid, SIGTERM), 0);
    awaitLine(&program, "stopped");
    ck_assert_str_eq(awaitExit(&program, 0), "");
    ck_assert(!unlink("two") && !unlink("three") && !unlink("config") && !rmdir(folder));
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("examples");
    TCase *cases = tcase_create("examples");
    tcase_add_loop_test(cases, hello_ticks_three_times, 0, STRATEGY_COUNT);
    tcase_add_loop_test(cases, periodic_ticks_stay_on_their_grid_and_skip_what_was_missed, 0,
                        STRATEGY_COUNT);
    tcase_add_loop_test(cases, the_last_wake_up_is_not_lost, 0, STRATEGY_COUNT);
    tcase_add_loop_test(cases, a_host_loop_serves_timers_and_files_without_spinning, 0,
                        STRATEGY_COUNT);
    tcase_add_loop_test(cases, the_daemon_counts_forks_reloads_and_stops, 0, STRATEGY_COUNT);
    tcase_add_test(cases, the_queue_times_out_the_requests_that_were_not_answered);
    tcase_add_test(cases, the_monitor_finds_all_three_faults);
    suite_add_tcase(suite, cases);
    return suite;
}
