/* Using a loop in a forked child without disturbing the parent.
 *
 * A forked child has its own copy of a loop's memory, but shares two things in the kernel with its
 * parent: the poller's registrations, and the wakers' pipes.
 *
 * Nothing notices a fork as it happens, so that passes and file events pay nothing, and a daemon
 * can simply carry on with what its parent left it. Only the functions here look for a fork. */
#include "feature_macros.h"

#include "fork.h"
#include "loop.h"
#include "waker.h"

#include <fcntl.h>
#include <unistd.h>

/* Drops the events of descriptors that are no longer open, since a child often begins by closing
 * some. This must come before we open anything, which could reuse one of their numbers. */
static void forgetClosedDescriptors(aeFiles *files) {
    for (int fd = 0; fd < files->setsize; fd++)
        if (files->table[fd].mask != AE_NONE && fcntl(fd, F_GETFD) < 0) aeFilesForget(files, fd);
}

/* Fails if the program has closed the loop's own descriptors, as closefrom does. Their numbers may
 * be in other use by now, or be the very ones that a new poller or pipe would get. */
static int prepareForNewPoller(aeEventLoop *loop) {
    aeDiscardDeletedWakers(loop);
    if (aePollerWasClosed(loop->files.poller) || aeAnyWakerWasClosed(loop)) return aeFail(EBADF);
    forgetClosedDescriptors(&loop->files);
    return AE_OK;
}

static int replacePoller(aeEventLoop *loop) {
    if (aeFilesReplacePoller(&loop->files, &loop->memory) != AE_OK) return AE_ERR;
    if (loop->alarm.isOpen) aeAlarmOpen(&loop->alarm, loop->files.poller);
    return AE_OK;
}

__attribute__((cold)) static bool leaveInheritedPoller(aeEventLoop *loop) {
    return prepareForNewPoller(loop) == AE_OK && replacePoller(loop) == AE_OK;
}

__attribute__((noinline)) int aeAfterFork(aeEventLoop *loop) {
    if (prepareForNewPoller(loop) != AE_OK || aeReplaceWakerPipes(loop) != AE_OK) return AE_ERR;
    return replacePoller(loop);
}

bool aeSecureOwnPoller(aeEventLoop *loop) {
    if (!aeFilesPollerIsInherited(&loop->files)) return true;
    return !loop->files.pollerIsLentOut && leaveInheritedPoller(loop);
}

void aeSpareParentFromFinalizers(aeEventLoop *loop) {
    if (!aeFilesPollerIsInherited(&loop->files) || leaveInheritedPoller(loop)) return;
    /* With no event left in the table, deleting one never reaches the poller. */
    for (int fd = 0; fd < loop->files.setsize; fd++)
        aeFilesForget(&loop->files, fd);
}
