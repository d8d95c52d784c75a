# Caught by readinessLastsUntilItIsConsumed
# A descriptor is not associated again after its event is retrieved.
/portev_object;/{n;d;}
