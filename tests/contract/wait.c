/* aeWait, which needs no loop. */
#include "probes.h"

#include <unistd.h>

TEST(waitReturnsTheReadyDirectionsThatWereAskedFor, REAL | ONCE) {
    const int both = AE_READABLE | AE_WRITABLE;
    openSocket(&first);
    ck_assert_int_eq(aeWait(first.fd, AE_READABLE, 0), 0);
    ck_assert_int_eq(aeWait(first.fd, both, -1), AE_WRITABLE);
    feed(&first);
    ck_assert_int_eq(aeWait(first.fd, AE_READABLE, LLONG_MAX), AE_READABLE);
    ck_assert_int_eq(aeWait(first.fd, AE_WRITABLE, 0), AE_WRITABLE);
    ck_assert_int_eq(aeWait(first.fd, both, 0), both);
}

TEST(waitNeverTimesOutEarly, REAL | ONCE) {
    ck_assert_int_eq(aeWait(openSocket(&first)->fd, AE_READABLE, 15), 0);
    ck_assert_int_ge(elapsed(), 15 * MS);
}

TEST(waitShowsAHangUpOrAnErrorAsWritable, REAL | ONCE) {
    for (int kept = 0; kept < 2; kept++) {
        int ends[2];
        ck_assert_int_eq(pipe(ends), 0);
        close(ends[1 - kept]);
        int mask = aeWait(ends[kept], AE_READABLE, -1);
        ck_assert_int_gt(mask, 0);
        ck_assert(mask & AE_WRITABLE);
    }
}

TEST(waitRefusesAClosedDescriptor, REAL | ONCE) {
    close(openSocket(&first)->fd);
    ASSERT_FAILS(aeWait(first.fd, AE_READABLE, -1), EBADF);
}

TEST(aNegativeOrHugeWaitLastsUntilASignal, REAL | ONCE) {
    const long long times[] = {-1,        -(1LL << 32),    LLONG_MIN, INT_MAX + 1LL,
                               1LL << 32, (1LL << 32) + 1, 1LL << 62, LLONG_MAX};
    openSocket(&first);
    startSignals(5 * MS, ignoreSignal);
    for (int i = 0; i < COUNT_OF(times); i++)
        ASSERT_FAILS(aeWait(first.fd, AE_READABLE, times[i]), EINTR);
    stopSignals();
}
