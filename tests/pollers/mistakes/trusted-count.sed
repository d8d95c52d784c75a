# Caught by anUnsetCountDoesNotReviveAnOldEvent
# The count is believed even when port_getn has failed.
s/poller->events\[0\].portev_source != NO_SOURCE/count > 0/
