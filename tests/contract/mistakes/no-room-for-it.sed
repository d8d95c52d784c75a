# Caught by itTakesNoPlaceOfAReadyDescriptor
# The alarm's event takes the place of a descriptor's.
s/? setsize + 1 :/? setsize :/
