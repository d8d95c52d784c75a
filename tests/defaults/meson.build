test('defaults',
  executable('test-defaults', 'defaults_test.c',
    c_args: '-DSANITIZED=@0@'.format(sanitized.to_int()),
    link_args: '-Wl,--wrap=clock_gettime',
    dependencies: [test_main_dep, library_with['epoll']]),
  suite: 'defaults', kwargs: tap_test)
