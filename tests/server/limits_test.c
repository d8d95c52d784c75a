/* The example server's timers, limits, signals and flags. */
#include "connection.h"
#include "main.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define SERVER(...) ARGUMENTS(EXAMPLE("server"), __VA_ARGS__)

/* A loop that spins makes tens of thousands of passes in that time. */
enum { TIME_TO_SPIN_MS = 300, FEW_PASSES = 500 };

START_TEST(traffic_puts_off_the_idle_close) {
    enum { IDLE_MS = 200 };
    useStrategy(_i);
    child server = startServer(SERVER("--idle-ms", "200"));
    assertContains(server.text, getenv("AE_TIMER"));
    long long start = nowMs();
    int silent = connectTo(&server);
    int talker = connectTo(&server);

    /* A stall may let the talker time out. What must hold is that it never does so early. */
    long long lastAnswered = start;
    for (long long asked = start; asked < start + IDLE_MS * 3 / 2 && ping(talker);
         asked = nowMs()) {
        lastAnswered = asked;
        sleepMs(20);
    }
    char byte = 0;
    ck_assert_int_le(read(talker, &byte, 1), 0);
    ck_assert_int_ge(nowMs() - lastAnswered, IDLE_MS);
    expectEnd(silent);
    stopServer(&server);
    ck_assert_int_eq(reported(&server, "timed_out"), 2);
}
END_TEST

START_TEST(the_cron_timer_reports_counts) {
    child server = startServer(SERVER("--port", "0"));
    ck_assert_int_eq(reported(&server, "set_size"), 10128);
    int fd = connectTo(&server);
    ck_assert(ping(fd) && ping(fd));
    awaitLine(&server, "clients=1 accepted=1 rejected=0 timed_out=0 commands=2 ");
    long long passes = reported(&server, "passes");
    awaitLine(&server, "clients=1 ");
    ck_assert_int_eq(reported(&server, "passes"), passes + 1); /* The write event is gone. */
    stopServer(&server);
}
END_TEST

/* Sends requests, reading nothing, until the server takes no more. Returns how many went whole. */
static size_t sendUntilBlocked(int fd, const char *request, size_t length) {
    const size_t farBeyondKernelBuffers = (size_t)128 << 20;
    struct pollfd room = {.fd = fd, .events = POLLOUT};
    size_t sent = 0;
    while (poll(&room, 1, TIME_TO_SPIN_MS) == 1) {
        size_t offset = sent % length;
        ssize_t count = send(fd, request + offset, length - offset, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count == -1) break;
        sent += (size_t)count;
        ck_assert_uint_lt(sent, farBeyondKernelBuffers);
    }
    return sent / length;
}

enum { ECHO_BYTES = 50000 };
static char echo[ECHO_BYTES + sizeof "ECHO \r\n"];

static size_t floodWithEchoes(int fd) {
    int length = snprintf(echo, sizeof echo, "ECHO %0*d\r\n", ECHO_BYTES, 7);
    return sendUntilBlocked(fd, echo, (size_t)length);
}

START_TEST(a_client_that_does_not_read_is_held_back_and_loses_nothing) {
    child server = startServer(SERVER("--port", "0"));
    int fd = connectTo(&server);
    size_t echoes = floodWithEchoes(fd);
    ck_assert(ping(connectTo(&server)));

    shutdown(fd, SHUT_WR);
    for (size_t i = 0; i < echoes; i++) {
        expectText(fd, "$50000\r\n");
        expectText(fd, echo + strlen("ECHO "));
    }
    expectEnd(fd);
    stopServer(&server);
}
END_TEST

START_TEST(a_client_that_never_reads_times_out) {
    child server = startServer(SERVER("--idle-ms", "200"));
    floodWithEchoes(connectTo(&server));
    awaitLine(&server, "clients=0 accepted=1 rejected=0 timed_out=1 ");
    stopServer(&server);
}
END_TEST

START_TEST(a_client_past_the_limit_is_told_so) {
    child server = startServer(SERVER("--max-clients", "2"));
    ck_assert_int_eq(reported(&server, "set_size"), 130);
    int first = connectTo(&server);
    int second = connectTo(&server);
    int third = connectTo(&server);
    expectText(third, "-ERR max number of clients reached\r\n");
    expectEnd(third);
    sleepMs(TIME_TO_SPIN_MS);
    ck_assert(ping(first) && ping(second));

    shutdown(first, SHUT_WR);
    expectEnd(first);
    ck_assert(ping(connectTo(&server)));
    stopServer(&server);
    ck_assert_int_eq(reported(&server, "rejected"), 1);
    ck_assert_int_lt(reported(&server, "passes"), FEW_PASSES);
}
END_TEST

START_TEST(out_of_descriptors_it_waits_for_a_client_to_leave) {
    enum { CLIENTS = 50 };
    child server =
        startServer(ARGUMENTS("sh", "-c", "ulimit -n 30 && exec \"$0\"", EXAMPLE("server")));
    int clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = connectTo(&server);
        sendText(clients[i], "PING\r\n");
    }
    struct pollfd last = {.fd = clients[CLIENTS - 1], .events = POLLIN};
    ck_assert_int_eq(poll(&last, 1, TIME_TO_SPIN_MS), 0);

    for (int i = 0; i < CLIENTS; i++) {
        expectText(clients[i], "+PONG\r\n");
        close(clients[i]);
    }
    stopServer(&server);
    ck_assert_int_lt(reported(&server, "passes"), FEW_PASSES);
}
END_TEST

#ifdef __linux__
START_TEST(out_of_descriptors_with_no_client_it_tries_again_later) {
    child server = startServer(SERVER("--port", "0"));
    struct rlimit usual;
    ck_assert_int_eq(prlimit(server.pid, RLIMIT_NOFILE, NULL, &usual), 0);
    const struct rlimit none = {.rlim_cur = 0, .rlim_max = usual.rlim_max};
    ck_assert_int_eq(prlimit(server.pid, RLIMIT_NOFILE, &none, NULL), 0);
    int fd = connectTo(&server);
    sleepMs(TIME_TO_SPIN_MS);

    ck_assert_int_eq(prlimit(server.pid, RLIMIT_NOFILE, &usual, NULL), 0);
    ck_assert(ping(fd));
    stopServer(&server);
    ck_assert_int_lt(reported(&server, "passes"), FEW_PASSES);
}
END_TEST
#endif

START_TEST(it_raises_a_low_soft_limit_on_descriptors) {
    child server =
        startServer(ARGUMENTS("sh", "-c", "ulimit -S -n 30 && exec \"$0\"", EXAMPLE("server")));
    for (int i = 0; i < 50; i++)
        ck_assert(ping(connectTo(&server)));
    stopServer(&server);
}
END_TEST

START_TEST(a_signal_closes_every_client_and_frees_the_port) {
    child server = startServer(SERVER("--port", "0"));
    char port[16];
    snprintf(port, sizeof port, "%d", server.port);
    int fd = connectTo(&server);
    sendText(fd, "PING\r\nhalf a request");
    expectText(fd, "+PONG\r\n");
    assertContains(outputOf(SERVER("--port", port), 1), "cannot listen on 127.0.0.1:");

    kill(server.pid, _i == 0 ? SIGTERM : SIGINT);
    assertContains(awaitExit(&server, 0), "clients=0 accepted=1 ");
    expectEnd(fd);

    child again = startServer(SERVER("--port", port));
    ck_assert_int_eq(again.port, server.port);
    stopServer(&again);
}
END_TEST

static const struct {
    const char *flag, *value, *message;
} badFlags[] = {
    {"--port", "65536", "--port takes a whole number from 0 to 65535, not '65536'"},
    {"--port", "-1", "--port takes"},
    {"--port", "", "--port takes"},
    {"--port", NULL, "usage:"},
    {"--idle-ms", "0", "--idle-ms takes"},
    {"--idle-ms", "5s", "--idle-ms takes"},
    {"--idle-ms", "99999999999999999999", "--idle-ms takes"},
    {"--max-clients", "0", "--max-clients takes"},
    {"--max-clients", "10,000", "--max-clients takes"},
    {"--max-clients", "1000001", "--max-clients takes"},
    {"--timeout", "5", "--idle-ms N"},
    {"7000", NULL, "unexpected argument '7000'"},
};

START_TEST(a_bad_flag_is_named) {
    assertContains(outputOf(SERVER(badFlags[_i].flag, badFlags[_i].value), 2),
                   badFlags[_i].message);
}
END_TEST

START_TEST(help_lists_the_flags) {
    assertContains(outputOf(SERVER("--help"), 0), "[--port N] [--idle-ms N] [--max-clients N]");
}
END_TEST

START_TEST(an_unknown_strategy_gets_the_list) {
    setenv("AE_TIMER", "whele", 1);
    assertContains(outputOf(SERVER("--port", "0"), 1), "AE_TIMER must be one of: list sorted");
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("limits");
    TCase *cases = tcase_create("limits");
    tcase_add_loop_test(cases, traffic_puts_off_the_idle_close, 0, STRATEGY_COUNT);
    tcase_add_test(cases, the_cron_timer_reports_counts);
    tcase_add_test(cases, a_client_that_does_not_read_is_held_back_and_loses_nothing);
    tcase_add_test(cases, a_client_that_never_reads_times_out);
    tcase_add_test(cases, a_client_past_the_limit_is_told_so);
    tcase_add_test(cases, out_of_descriptors_it_waits_for_a_client_to_leave);
#ifdef __linux__
    tcase_add_test(cases, out_of_descriptors_with_no_client_it_tries_again_later);
#endif
    tcase_add_test(cases, it_raises_a_low_soft_limit_on_descriptors);
    tcase_add_loop_test(cases, a_signal_closes_every_client_and_frees_the_port, 0, 2);
    tcase_add_loop_test(cases, a_bad_flag_is_named, 0, sizeof badFlags / sizeof badFlags[0]);
    tcase_add_test(cases, help_lists_the_flags);
    tcase_add_test(cases, an_unknown_strategy_gets_the_list);
    suite_add_tcase(suite, cases);
    return suite;
}
