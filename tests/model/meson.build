# ae-conformance needs libc alone, and exists with the tests off: bench/run --strategy builds it.
model_include = [include_directories('.'), internal_include]
model_library = static_library('model', 'ledger.c', 'model.c', 'play.c', 'script.c', 'search.c',
  'spy.c', 'steps.c', 'transcript.c', include_directories: model_include, build_by_default: false)
model_dep = declare_dependency(link_with: model_library, include_directories: model_include)

executable('ae-conformance', 'conformance.c',
  objects: aetimers.extract_objects(core_sources + poller_sources),
  dependencies: model_dep,
  build_by_default: false)

if not check_dep.found()
  subdir_done()
endif

simulated_sleep_dep = declare_dependency(sources: files('simulated_sleep.c'),
  dependencies: on_linux ? doubles_dep : [],
  link_args: '-Wl,--wrap=' + ',--wrap='.join(
    ['aeAdvanceClock', 'aeCreateEventLoopWith', 'aeDeleteEventLoop', 'aePollerWait',
      'aeShareTimers', 'aeWaitForEvents', 'clock_gettime', 'timerfd_create', 'timerfd_settime']))
model_test_deps = [model_dep, test_main_dep, library_with[poller]]
# Sanitizers make the large scripts several times slower, so they get a share of the seeds.
stride = get_option('b_sanitize') == 'none' ? 1 : 3
test('model',
  executable('test-model', 'test_model.c',
    c_args: '-DSEED_STRIDE=@0@'.format(stride), dependencies: model_test_deps),
  suite: 'model', kwargs: tap_test)
if on_linux
  test('model-sleeping',
    executable('test-model-sleeping', 'test_model.c',
      c_args: '-DSEED_STRIDE=@0@'.format(2 * stride + 1),
      dependencies: [model_test_deps, simulated_sleep_dep]),
    suite: 'model', kwargs: tap_test)
else
  needs_linux += 'model-sleeping'
endif
test('checkers', executable('test-checkers', 'test_checkers.c', dependencies: model_test_deps),
  suite: 'model', kwargs: tap_test)

# These tests bring an outside strategy of their own, in place of the build's.
if outside_timers.length() == 0
  example = files('../../docs/examples/strategy/pairing_heap.c')
  judge = static_library('judge', 'conformance.c', core_sources, poller_sources,
    c_args: timer_args + '-DAE_OUTSIDE_STRATEGIES(X)=X(NULL,aeTimerExtra)',
    include_directories: model_include)
  renamed_example = static_library('renamed-example', example,
    c_args: '-DaeTimerExtra=pairingHeap', include_directories: model_include)

  test('conformance', find_program('test_conformance.sh'),
    args: [
      executable('judge-example', example, link_whole: judge, dependencies: model_dep),
      executable('judge-faulty', 'faulty_strategy.c',
        link_whole: judge, link_with: renamed_example, dependencies: model_dep)],
    suite: 'model', kwargs: tap_test)
endif
