# Caught by aChildLeavesTheParentsTimerStanding
# Deleting a poller takes the alarm out of the set that a parent shares.
/^AE_LOCAL void aePollerDelete(.*{$/a\
aePollerCloseAlarm(poller);
