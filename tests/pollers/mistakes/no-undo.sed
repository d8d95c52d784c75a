# Caught by aRefusedSecondDirectionUndoesOnlyWhatWasNew
# The read filter stays when the write filter is refused.
s/if (added & ~watched & AE_POLLER_READ) change.*/(void)watched;/
