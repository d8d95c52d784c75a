/* Prints the strategy that a loop gets, and whether the process has more privileges than its
 * caller. `setuid` runs it. */
#include "ae_ext.h"

#include <stdio.h>
#include <unistd.h>

int main(void) {
    aeEventLoop *loop = aeCreateEventLoop(1);
    printf("%s %s\n", getuid() == geteuid() ? "ordinary" : "setuid",
           loop ? aeGetTimerName(loop) : "refused");
    aeDeleteEventLoop(loop);
    return 0;
}
