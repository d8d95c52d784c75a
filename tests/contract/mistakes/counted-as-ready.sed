# Caught by itIsNoReadyDescriptorInAPassWithoutFileEvents
# The ring counts as a ready descriptor.
s/event->data.fd == aeEpoll_ALARM_EVENT/0/
