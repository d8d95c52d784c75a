# Caught by everySleepEndsLessThanTheGranularityAfterItsDeadline
# The alarm stays when a deadline moves before it by a little more than the granularity.
s/planNs - granularityNs < wakeNs/planNs - 2 * granularityNs < wakeNs/
