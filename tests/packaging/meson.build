# It needs no test framework, so cross builds run it too.
executable('ae-consumer', 'consumer/consumer.c', dependencies: aetimers_dep,
  build_by_default: tests_option.allowed())
