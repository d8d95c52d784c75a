subdir('trace') # The tests use it too, even without the benchmark.

# The harness leans on glibc: link-map namespaces, and malloc's tuning and trimming.
libdl = cc.find_library('dl', required: false)
bench_option = bench_option.require(cc.has_function('dlmopen', dependencies: libdl),
  error_message: 'the benchmark needs Linux with glibc')
if not add_languages('cpp', native: false, required: bench_option)
  subdir_done()
endif
google_benchmark = dependency('benchmark', version: '>=1.7', required: bench_option)
if not google_benchmark.found()
  subdir_done()
endif

bench_sources = files('adapters/aetimers.c', 'adapters/classic.c', 'harness/cases.c',
  'harness/catalogue.c', 'harness/clock.c', 'harness/context.c', 'harness/distributions.c',
  'harness/estimate.c', 'harness/implementations.c', 'harness/main.c', 'harness/footprint.c',
  'harness/purgatory.c', 'harness/replay.c', 'harness/runner.cpp', 'harness/settings.c',
  'harness/trial.c')
bench_args = [
  '-DBENCH_VERSION="@0@"'.format(meson.project_version()),
  '-DBENCH_COMPILER="@0@ @1@"'.format(cc.get_id(), cc.version()),
  '-DBENCH_BUILDTYPE="@0@"'.format(get_option('buildtype'))]
bench_dependencies = [google_benchmark, trace_replay_dep, cc.find_library('m'), libdl]
if cc.has_header('valgrind/callgrind.h')
  bench_args += '-DHAVE_CALLGRIND'
endif

# libevent comes before libev, which exports functions of the same names.
foreach peer : [
  ['libevent', 'libevent-dev', dependency('libevent_core', version: '>=2.1', required: false)],
  ['libev', 'libev-dev', cc.find_library('ev', has_headers: 'ev.h', required: false)],
  ['libuv', 'libuv1-dev', dependency('libuv', required: false)]]
  if peer[2].found()
    bench_sources += files('adapters' / peer[0] + '.c')
    bench_args += '-DHAVE_' + peer[0].to_upper()
    bench_dependencies += peer[2]
  else
    message('The benchmark is built without @0@, which Debian has in @1@'.format(peer[0], peer[1]))
  endif
endforeach

libc_relay = shared_module('libc-relay', 'adapters/libc_relay.c', name_prefix: '')

# The peers are shared libraries, so ours is too.
ae_bench = executable('ae-bench', bench_sources,
  c_args: bench_args,
  include_directories: [public_include, include_directories('harness', 'workloads')],
  link_with: aetimers.get_shared_lib(),
  link_depends: libc_relay,
  dependencies: bench_dependencies)
