#include <ae.h>
#include <err.h>
#include <stdio.h>

static int tick(aeEventLoop *loop, long long id, void *data) {
    AE_NOTUSED(id);
    int *count = data;
    printf("tick %d\n", ++*count);
    if (*count == 3) aeStop(loop);
    return 100; /* Run again in 100 ms. AE_NOMORE would end the timer. */
}

int main(void) {
    int count = 0;
    aeEventLoop *loop = aeCreateEventLoop(64);
    if (!loop || aeCreateTimeEvent(loop, 100, tick, &count, NULL) == AE_ERR) err(1, "setting up");
    aeMain(loop);
    aeDeleteEventLoop(loop);
    return 0;
}
