libm = cc.find_library('m', required: false)
libdl = cc.find_library('dl', required: false)
engine_include = include_directories('.', '../queues')

# The harness leans on glibc: link-map namespaces, and malloc's tuning and trimming.
bench_option = bench_option.require(cc.has_function('dlmopen', dependencies: libdl),
  error_message: 'the benchmark needs Linux with glibc').require('wheel' in built_in_timers,
  error_message: 'the benchmark writes its scripts with the wheel, which -Dtimers leaves out')
if not add_languages('cpp', native: false, required: bench_option)
  subdir_done()
endif
google_benchmark = dependency('benchmark', version: '>=1.7', required: bench_option)
glib = dependency('glib-2.0', version: '>=2.68', include_type: 'system', required: bench_option)
jansson = dependency('jansson', version: '>=2.11', required: bench_option)
python = import('python').find_installation(required: bench_option)
if not (google_benchmark.found() and glib.found() and jansson.found() and python.found())
  subdir_done()
endif

player_sources = files('adapters/aetimers.c', 'adapters/classic.c', 'player/firings.c',
  'player/loop.c', 'player/player.c', 'script/from_trace.c', 'script/script.c', 'script/writer.c',
  'system/client.c', 'system/clock.c', 'system/footprint.c', 'system/kernel_timer.c',
  'system/polling.c', 'system/working_set.c')
player_args = ['-DBENCH_VERSION="@0@"'.format(meson.project_version())]
peer_libraries = []
peer_list = ''
foreach line : fs.read('adapters/peers.txt').split('\n')
  peer = line.split()
  if peer.length() == 0 or line.startswith('#')
    continue
  endif
  library = cc.find_library(peer[2], has_headers: peer[3], required: false)
  if library.found()
    player_sources += files('adapters' / peer[0] + '.c')
    peer_libraries = [library] + peer_libraries
    peer_list += 'PEER(@0@)'.format(peer[0])
    # For a peer that cannot tell its own version.
    player_args += '-DBENCH_VERSION_OF_@0@="@1@"'.format(
      peer[0], dependency(peer[0], method: 'pkg-config', required: false).version())
  else
    message('The benchmark is built without @0@, which Debian has in @1@'.format(peer[0], peer[1]))
  endif
endforeach

# The peers are shared libraries, so ours is too. Of lib/, only trace_format.h is included.
player_dep = declare_dependency(sources: player_sources,
  compile_args: player_args + ['-DBENCH_PEERS=' + peer_list],
  include_directories: [engine_include, public_include, include_directories('../../lib/trace')],
  link_with: aetimers.get_shared_lib(),
  dependencies: [glib, jansson, libdl] + peer_libraries)

# A workload is one file that no list names. A new one needs the build set up again.
workload_sources = run_command(python, '-c',
  'import glob, sys; print(*sorted(glob.glob("workloads/*.c", root_dir=sys.argv[1])))',
  meson.current_source_dir(), check: true).stdout().split()

engine_args = [
  '-DBENCH_COMPILER="@0@ @1@"'.format(cc.get_id(), cc.version()),
  '-DBENCH_BUILDTYPE="@0@"'.format(get_option('buildtype')),
  '-DBENCH_BUILT_IN_STRATEGIES=@0@'.format(built_in_timers.length())]
if cc.has_header('valgrind/callgrind.h')
  engine_args += '-DHAVE_CALLGRIND'
endif

ae_engine = executable('ae-engine', 'main.c', 'harness/blocks.c', 'harness/cases.c',
  'harness/google_benchmark.cpp', 'harness/implementations.c', 'harness/overhead.c',
  'harness/queue_probe.c', 'harness/replay.c', 'harness/sampler.c', 'harness/trial.c', 'harness/workload.c',
  'player/queue_check.c', 'player/queue_player.c',
  'script/from_scenario.c', 'script/scaled.c', 'script/shape.c', workload_sources,
  c_args: engine_args,
  # From version 1.8 a time needs its unit.
  cpp_args: '-DBENCH_NO_MIN_TIME="@0@"'.format(
    google_benchmark.version().version_compare('>=1.8') ? '0s' : '0'),
  link_depends: shared_module('libc-relay', 'adapters/libc_relay.c', name_prefix: ''),
  dependencies: [player_dep, google_benchmark, libm])
