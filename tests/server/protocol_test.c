/* What the example server says, over real sockets. */
#include "connection.h"
#include "main.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char REQUESTS[] = "PING\r\n"
                               "\r\n"
                               "*1\r\n$4\r\npInG\r\n"
                               "echo \"a b\"\n"
                               "*2\r\n$4\r\nECHO\r\n$4\r\n\0\r\n\xff\r\n"
                               "PING hello\r\n"
                               "ECHO\r\n"
                               "PING a b\r\n"
                               "PINGS\r\n"
                               "*1\r\n$3\r\nPIN\r\n"
                               "*2\r\n$4\r\nECHO\r\n$0\r\n\r\n";
static const char REPLIES[] = "+PONG\r\n"
                              "+PONG\r\n"
                              "$3\r\na b\r\n"
                              "$4\r\n\0\r\n\xff\r\n"
                              "$5\r\nhello\r\n"
                              "-ERR wrong number of arguments\r\n"
                              "-ERR wrong number of arguments\r\n"
                              "-ERR unknown command: this server knows PING and ECHO\r\n"
                              "-ERR unknown command: this server knows PING and ECHO\r\n"
                              "$0\r\n\r\n";

static child server;
static int fd;
static char filler[1000000];

static void connectToNewServer(void) {
    memset(filler, 'x', sizeof filler);
    server = startServer(ARGUMENTS(EXAMPLE("server"), "--port", "0"));
    fd = connectTo(&server);
}

static void checkServerStillAnswers(void) {
    ck_assert(ping(connectTo(&server)));
    stopServer(&server);
}

START_TEST(a_pipeline_is_answered_in_order_wherever_it_is_split) {
    for (size_t split = 0; split < sizeof REQUESTS - 1; split++) {
        sendBytes(fd, REQUESTS, split);
        sleepMs(1);
        sendBytes(fd, REQUESTS + split, sizeof REQUESTS - 1 - split);
        expectBytes(fd, REPLIES, sizeof REPLIES - 1);
    }
}
END_TEST

START_TEST(a_pipeline_may_come_a_byte_at_a_time) {
    for (size_t i = 0; i < sizeof REQUESTS - 1; i++) {
        sendBytes(fd, REQUESTS + i, 1);
        sleepMs(1);
    }
    expectBytes(fd, REPLIES, sizeof REPLIES - 1);
}
END_TEST

static void sendLargeEcho(void) {
    sendText(fd, "*2\r\n$4\r\nECHO\r\n$1000000\r\n");
    sendBytes(fd, filler, sizeof filler);
    sendText(fd, "\r\n");
}

START_TEST(a_client_that_has_finished_sending_gets_all_its_replies) {
    sendLargeEcho();
    sendText(fd, "PING\r\nPI");
    shutdown(fd, SHUT_WR);
    expectText(fd, "$1000000\r\n");
    expectBytes(fd, filler, sizeof filler);
    expectText(fd, "\r\n+PONG\r\n");
    expectEnd(fd);
}
END_TEST

START_TEST(a_client_may_vanish_before_its_reply) {
    sendLargeEcho();
    close(fd);
    awaitLine(&server, "clients=0 accepted=1 ");
}
END_TEST

START_TEST(a_malformed_request_gets_earlier_replies_then_an_error_and_a_close) {
    sendText(fd, "PING\r\n*1\r\n:1\r\nPING\r\n");
    expectText(fd, "+PONG\r\n");
    expectText(fd, "-ERR Protocol error: an element of the array does not start with $\r\n");
    expectEnd(fd);
}
END_TEST

START_TEST(an_oversized_string_is_refused_before_it_is_sent) {
    sendText(fd, "*2\r\n$4\r\nECHO\r\n$500000000\r\n");
    expectText(fd, "-ERR Protocol error: the request is larger than 1 MiB\r\n");
    expectEnd(fd);
}
END_TEST

START_TEST(an_endless_line_gets_its_error_though_more_is_on_the_way) {
    sendBytes(fd, filler, sizeof filler);
    expectText(fd, "-ERR Protocol error: the inline request is longer than 64 KiB\r\n");
    expectEnd(fd);
}
END_TEST

START_TEST(a_refused_client_gets_a_second_to_finish_but_cannot_stay) {
    long long start = nowMs();
    sendText(fd, "*x");
    for (int tries = 0; send(fd, "x", 1, MSG_NOSIGNAL) == 1; tries++) {
        ck_assert_int_lt(tries, 2000);
        sleepMs(10);
    }
    ck_assert_int_ge(nowMs() - start, 1000);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("protocol");
    TCase *cases = tcase_create("protocol");
    tcase_add_checked_fixture(cases, connectToNewServer, checkServerStillAnswers);
    tcase_add_test(cases, a_pipeline_is_answered_in_order_wherever_it_is_split);
    tcase_add_test(cases, a_pipeline_may_come_a_byte_at_a_time);
    tcase_add_test(cases, a_client_that_has_finished_sending_gets_all_its_replies);
    tcase_add_test(cases, a_client_may_vanish_before_its_reply);
    tcase_add_test(cases, a_malformed_request_gets_earlier_replies_then_an_error_and_a_close);
    tcase_add_test(cases, an_oversized_string_is_refused_before_it_is_sent);
    tcase_add_test(cases, an_endless_line_gets_its_error_though_more_is_on_the_way);
    tcase_add_test(cases, a_refused_client_gets_a_second_to_finish_but_cannot_stay);
    suite_add_tcase(suite, cases);
    return suite;
}
