/* The system's hiredis, through its own ae adapter, talks to a real redis-server. */
#include <hiredis/adapters/ae.h> /* First, to show that it needs nothing more than our <ae.h>. */

#include "child.h"
#include "main.h"

#include <ae_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INCREMENTS = 1000, LARGE_BYTES = 4 * 1024 * 1024 };

static char directory[] = "/tmp/aetimers-XXXXXX"; /* A socket's path has to be short. */
static char socketPath[64];
static child redis;
static aeEventLoop *loop;
static int openConnections;

static void startRedis(void) {
    ck_assert_ptr_nonnull(mkdtemp(directory));
    snprintf(socketPath, sizeof socketPath, "%s/socket", directory);
    redis = startChild(ARGUMENTS("redis-server", "--port", "0", "--unixsocket", socketPath, "--dir",
                                 directory, "--save", "", "--appendonly", "no"));
    awaitLine(&redis, "eady to accept connections"); /* The R's case differs between versions. */
}

static void stopRedis(void) {
    stopServer(&redis);
    ck_assert_int_eq(rmdir(directory), 0);
}

static void noteDisconnect(const redisAsyncContext *connection, int status) {
    ck_assert_msg(status == REDIS_OK, "%s", connection->errstr);
    if (--openConnections == 0) aeStop(loop);
}

static redisAsyncContext *attachConnection(void) {
    redisAsyncContext *connection = redisAsyncConnectUnix(socketPath);
    ck_assert_ptr_nonnull(connection);
    ck_assert_msg(!connection->err, "%s", connection->errstr);
    ck_assert_int_eq(redisAeAttach(loop, connection), REDIS_OK);
    redisAsyncSetDisconnectCallback(connection, noteDisconnect);
    openConnections++;
    return connection;
}

static void createLoop(int strategy) {
    useStrategy(strategy);
    loop = aeCreateEventLoop(1024);
    ck_assert_ptr_nonnull(loop);
    ck_assert_str_eq(aeGetTimerName(loop), aeGetTimerNameAt(strategy));
}

static void countIncrement(redisAsyncContext *connection, void *answer, void *data) {
    AE_NOTUSED(connection);
    const redisReply *reply = answer;
    int *count = data;
    ++*count;
    ck_assert_ptr_nonnull(reply);
    ck_assert_int_eq(reply->integer, *count);
}

static void compareLargeValue(redisAsyncContext *connection, void *answer, void *expected) {
    const redisReply *reply = answer;
    ck_assert_ptr_nonnull(reply);
    ck_assert(reply->len == LARGE_BYTES && memcmp(reply->str, expected, LARGE_BYTES) == 0);
    redisAsyncDisconnect(connection);
}

START_TEST(a_pipeline_and_a_value_larger_than_the_socket_buffer_come_back) {
    static char large[LARGE_BYTES];
    for (size_t i = 0; i < sizeof large; i++)
        large[i] = (char)(i % 127);
    createLoop(_i);
    redisAsyncContext *connection = attachConnection();
    int count = 0;
    for (int i = 0; i < INCREMENTS; i++)
        redisAsyncCommand(connection, countIncrement, &count, "INCR counter");
    redisAsyncCommand(connection, compareLargeValue, large, "ECHO %b", large, sizeof large);

    aeMain(loop);
    ck_assert_int_eq(count, INCREMENTS);
    ck_assert_int_eq(openConnections, 0);
    aeDeleteEventLoop(loop);
}
END_TEST

static int pushJob(aeEventLoop *owner, long long id, void *producer) {
    AE_NOTUSED(owner);
    AE_NOTUSED(id);
    redisAsyncCommand(producer, NULL, NULL, "RPUSH jobs from-a-timer");
    redisAsyncDisconnect(producer);
    return AE_NOMORE;
}

static void takeJob(redisAsyncContext *connection, void *answer, void *data) {
    AE_NOTUSED(data);
    const redisReply *reply = answer;
    ck_assert(reply && reply->elements == 2);
    ck_assert_str_eq(reply->element[1]->str, "from-a-timer");
    redisAsyncDisconnect(connection);
}

START_TEST(a_timer_feeds_a_connection_that_is_blocked) {
    createLoop(_i);
    redisAsyncCommand(attachConnection(), takeJob, NULL, "BLPOP jobs 20");
    ck_assert_int_ge(aeCreateTimeEvent(loop, 20, pushJob, attachConnection(), NULL), 0);

    aeMain(loop);
    ck_assert_int_eq(openConnections, 0);
    aeDeleteEventLoop(loop);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("hiredis");
    TCase *cases = tcase_create("hiredis");
    tcase_add_checked_fixture(cases, startRedis, stopRedis);
    tcase_add_loop_test(cases, a_pipeline_and_a_value_larger_than_the_socket_buffer_come_back, 0,
                        STRATEGY_COUNT);
    tcase_add_loop_test(cases, a_timer_feeds_a_connection_that_is_blocked, 0, STRATEGY_COUNT);
    suite_add_tcase(suite, cases);
    return suite;
}
