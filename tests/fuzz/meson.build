executable('fuzz-api', 'fuzz_api.c',
  dependencies: [model_dep, library_with[poller]],
  link_args: '-fsanitize=fuzzer',
  build_by_default: false)
