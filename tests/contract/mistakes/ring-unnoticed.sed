# Caught by aRingThatComesTooSoonLosesNoWakeUp
# The loop is not told that the alarm has rung, or is gone.
s/[A-Za-z_]*noteAlarmIsSet(poller, false)/(void)poller/
