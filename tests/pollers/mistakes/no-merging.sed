# Caught by aFullSetIsReportedOnceEachWithBothDirections
# Reading and writing are reported as two descriptors.
s/\*place >= count || ready\[\*place\].fd != fd/1/
