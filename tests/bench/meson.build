if not is_variable('ae_bench')
  subdir_done()
endif

test('every case', python, args: [ae_bench, '--sizes=0,1,10,300', '--effort=0.01',
    '--classic-ae=' + aetimers.get_shared_lib().full_path()],
  suite: 'bench', timeout: 300)

test('traces', find_program('../support/tap.py'), args: meson.current_source_dir(),
  env: {'AE_BENCH': ae_bench.full_path(), 'PYTHONPATH': meson.project_source_root() / 'bench'},
  depends: ae_bench, suite: 'bench', protocol: 'tap', timeout: 300)

faulty_ae = shared_module('faulty-ae', 'faulty_ae.c', include_directories: public_include)
test('flags and guards', find_program('flags.sh'),
  args: [ae_bench, faulty_ae, files('../trace/format-1.csv')],
  suite: 'bench', protocol: 'tap', timeout: 300)

test('clock', executable('clock-test', 'clock_test.c', '../../bench/engine/system/clock.c',
    include_directories: engine_include, dependencies: libdl),
  suite: 'bench')

if check_dep.found()
  test('player', executable('player-test', 'player_test.c', 'random_program.c',
      dependencies: [player_dep, trace_test_dep]),
    suite: 'bench', kwargs: tap_test)
endif

# tests/kit/test_queues.py gives it to bench/run. It is built here for the linters.
static_library('faulty-queues', 'faulty_queues.c', include_directories: engine_include)
