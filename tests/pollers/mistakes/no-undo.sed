# The read filter stays when the write filter is refused.
s/if (added & ~watched & AE_READABLE) change.*/(void)watched;/
