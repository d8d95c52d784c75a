trace_test_dep = declare_dependency(
  link_with: static_library('trace-test-support', 'support.c',
    include_directories: public_include, dependencies: test_main_dep),
  include_directories: ['.', public_include],
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: test_main_dep)

test('trace',
  executable('trace-test', 'recorder_test.c',
    dependencies: [trace_test_dep, aetimers_dep, threads_dep]),
  suite: ['trace', 'threads'],
  kwargs: tap_test)

if cc.has_header_symbol('stdio.h', '__GLIBC__')
  # The recorder is linked in, since --wrap does not reach into a shared library.
  test('trace-faults',
    executable('trace-fault-test', 'fault_test.c',
      objects: aetimers.extract_all_objects(recursive: true),
      include_directories: internal_include,
      link_args: '-Wl,--wrap=open64,--wrap=write,--wrap=close,--wrap=getrlimit64,--wrap=clock_gettime',
      dependencies: trace_test_dep),
    suite: 'trace',
    kwargs: tap_test)
endif
