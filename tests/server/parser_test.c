#include "main.h"
#include "parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

static const struct {
    const char *input;
    const char *words; /* Each followed by '|'. */
} wellFormed[] = {
    {"PING\r\n", "PING|"},
    {"ping\n", "ping|"},
    {" \tECHO  \t hello \r\n", "ECHO|hello|"},
    {"ECHO \"two words\"\r\n", "ECHO|two words|"},
    {"ECHO 'say \"hi\"' \"\"\n", "ECHO|say \"hi\"||"},
    {"ECHO it's\\\n", "ECHO|it's\\|"},
    {"\r\n", ""},
    {"\n", ""},
    {"*0\r\n", ""},
    {"*1\r\n$4\r\nPING\r\n", "PING|"},
    {"*2\r\n$4\r\nECHO\r\n$0\r\n\r\n", "ECHO||"},
    {"*2\r\n$4\r\nECHO\r\n$10\r\n\r\n*1\r\n$1\r\n\r\n", "ECHO|\r\n*1\r\n$1\r\n|"},
};

/* The last byte of each is the first that is wrong. */
static const struct {
    const char *input;
    const char *cause;
} malformed[] = {
    {"*x", "not a natural number"},
    {"*-", "not a natural number"},
    {"*\r", "not a natural number"},
    {"*1\n", "CRLF"},
    {"*1\rx", "CRLF"},
    {"*1\r\n+", "start with $"},
    {"*1\r\n*", "start with $"},
    {"*1\r\n$-", "not a natural number"},
    {"*1\r\n$4 ", "CRLF"},
    {"*1\r\n$3\r\nPING", "where its length says"},
    {"*1\r\n$5\r\nPING\r\n", "where its length says"},
    {"*4294967297", "too many digits"},
    {"*1\r\n$0000000000", "too many digits"},
    {"*129\r\n", "128 words"},
    {"*1\r\n$1048577\r\n", "1 MiB"},
    {"ECHO \"open\r\n", "unbalanced"},
    {"ECHO \"\n", "unbalanced"},
    {"ECHO 'a'b\n", "unbalanced"},
    {"ECHO \"a\\n\"\n", "escapes"},
};

/* Parses a copy of exactly that length, so that a sanitizer sees any read beyond it. */
static void assertEveryPrefixIsIncomplete(const char *input) {
    request parsed;
    ck_assert_int_eq(parseRequest(NULL, 0, &parsed), PARSE_INCOMPLETE);
    for (size_t length = 1; input[length]; length++) {
        char *prefix = malloc(length);
        ck_assert_ptr_nonnull(prefix);
        memcpy(prefix, input, length);
        ck_assert_int_eq(parseRequest(prefix, length, &parsed), PARSE_INCOMPLETE);
        free(prefix);
    }
}

static void assertParsesAs(const char *input, int sample) {
    request parsed;
    ck_assert_int_eq(parseRequest(input, strlen(input), &parsed), PARSE_DONE);
    ck_assert_uint_eq(parsed.length, strlen(wellFormed[sample].input));
    char words[100] = "";
    for (size_t i = 0; i < parsed.wordCount; i++)
        snprintf(words + strlen(words), sizeof words - strlen(words), "%.*s|",
                 (int)parsed.words[i].length, parsed.words[i].bytes);
    ck_assert_str_eq(words, wellFormed[sample].words);
}

static void assertRefused(const char *input, size_t length, const char *cause) {
    request parsed;
    ck_assert_int_eq(parseRequest(input, length, &parsed), PARSE_REFUSED);
    ck_assert_msg(strstr(parsed.problem, cause), "'%s' does not say '%s'", parsed.problem, cause);
}

START_TEST(a_request_may_be_split_anywhere) {
    assertEveryPrefixIsIncomplete(wellFormed[_i].input);
    assertParsesAs(wellFormed[_i].input, _i);
}
END_TEST

START_TEST(what_follows_a_request_is_left_alone) {
    for (int first = 0; first < COUNT(wellFormed); first++) {
        for (int second = 0; second < COUNT(wellFormed); second++) {
            char pair[100];
            snprintf(pair, sizeof pair, "%s%s", wellFormed[first].input, wellFormed[second].input);
            assertParsesAs(pair, first);
        }
    }
}
END_TEST

START_TEST(a_malformed_request_is_refused_at_once_with_its_cause) {
    assertEveryPrefixIsIncomplete(malformed[_i].input);
    assertRefused(malformed[_i].input, strlen(malformed[_i].input), malformed[_i].cause);
}
END_TEST

static char large[REQUEST_MAX_BYTES + 100];

START_TEST(a_line_may_reach_its_limit_but_not_pass_it) {
    request parsed;
    memset(large, 'a', sizeof large);
    ck_assert_int_eq(parseRequest(large, REQUEST_MAX_LINE_BYTES - 1, &parsed), PARSE_INCOMPLETE);
    large[REQUEST_MAX_LINE_BYTES] = '\n';
    assertRefused(large, REQUEST_MAX_LINE_BYTES, "64 KiB");
    assertRefused(large, sizeof large, "64 KiB");
    ck_assert_int_eq(parseRequest(large + 1, sizeof large - 1, &parsed), PARSE_DONE);
    ck_assert_uint_eq(parsed.length, REQUEST_MAX_LINE_BYTES);
}
END_TEST

/* One string of zero bytes, in an array that takes `total` bytes in all. */
static void fillArray(size_t total) {
    const size_t framing = strlen("*1\r\n$1234567\r\n\r\n");
    memset(large, 0, sizeof large);
    snprintf(large, sizeof large, "*1\r\n$%zu\r\n", total - framing);
    large[total - 2] = '\r';
    large[total - 1] = '\n';
}

START_TEST(an_array_may_reach_its_limit_but_not_pass_it) {
    request parsed;
    fillArray(REQUEST_MAX_BYTES);
    ck_assert_int_eq(parseRequest(large, sizeof large, &parsed), PARSE_DONE);
    ck_assert_uint_eq(parsed.length, REQUEST_MAX_BYTES);
    fillArray(REQUEST_MAX_BYTES + 1);
    assertRefused(large, REQUEST_MAX_BYTES, "1 MiB");
    assertRefused(large, sizeof large, "1 MiB");
}
END_TEST

START_TEST(words_may_reach_their_limit_but_not_pass_it) {
    request parsed;
    size_t length = 0;
    for (int i = 0; i <= REQUEST_MAX_WORDS; i++) {
        large[length++] = ' ';
        large[length++] = 'w';
    }
    large[length++] = '\n';
    assertRefused(large, length, "128 words");
    ck_assert_int_eq(parseRequest(large + 2, length - 2, &parsed), PARSE_DONE);
    ck_assert_uint_eq(parsed.wordCount, REQUEST_MAX_WORDS);
    ck_assert_int_eq(parseRequest("*128\r\n", strlen("*128\r\n"), &parsed), PARSE_INCOMPLETE);
}
END_TEST

Suite *testSuite(void) {
    Suite *suite = suite_create("parser");
    TCase *cases = tcase_create("parser");
    tcase_add_loop_test(cases, a_request_may_be_split_anywhere, 0, COUNT(wellFormed));
    tcase_add_test(cases, what_follows_a_request_is_left_alone);
    tcase_add_loop_test(cases, a_malformed_request_is_refused_at_once_with_its_cause, 0,
                        COUNT(malformed));
    tcase_add_test(cases, a_line_may_reach_its_limit_but_not_pass_it);
    tcase_add_test(cases, an_array_may_reach_its_limit_but_not_pass_it);
    tcase_add_test(cases, words_may_reach_their_limit_but_not_pass_it);
    suite_add_tcase(suite, cases);
    return suite;
}
