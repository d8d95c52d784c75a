# Caught by aLoopThatHasLentItsPollerHasNone
# An alarm is closed and not taken out of the set, which a child's copy keeps it in.
s/epoll_ctl(poller->descriptor, EPOLL_CTL_DEL, poller->alarm, .*/(void)0;/
