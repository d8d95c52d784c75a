sanitized = get_option('b_sanitize') != 'none'

contract_deps = [test_main_dep, threads_dep] + (on_linux ? [doubles_dep] : [])
contract_harness = static_library('contract-harness', 'harness.c', 'machine.c', 'probes.c',
  include_directories: internal_include,
  dependencies: contract_deps)

# The library is compiled again on top of the simulated machine: see machine_calls.h.
on_machine = ['-include', meson.current_source_dir() / 'machine_calls.h']
poller_on_machine = on_linux ? on_timerfd_double : []
core_on_machine = static_library('core-on-machine', core_sources,
  c_args: library_args + on_machine, include_directories: internal_include)

# For each library under test: the name of its poller, and what to link.
tested_libraries = {}
foreach name, needs : poller_needs
  tested_libraries += {name: [name, declare_dependency(dependencies: needs,
    link_with: static_library(name + '-on-machine', '../../backends' / name + '.c',
      c_args: ['-DaePollerAdd=realPollerAdd', '-DaePollerWait=realPollerWait',
        poller_on_machine],
      objects: core_on_machine.extract_all_objects(recursive: false),
      dependencies: needs))]}
endforeach

subdir('amalgamated')

contract_programs = {
  'contract': {
    'sources': files('live_trace.c', 'observer.c', 'walk.c',
      'cached_clock.c', 'clock.c', 'counters.c', 'deadlines.c', 'dispatch.c', 'embedding.c',
      'finalizers.c', 'fork.c', 'ids.c', 'memory.c', 'nesting.c', 'options.c', 'order.c', 'pass.c',
      'registration.c', 'same_ids.c', 'reset.c', 'wait.c', 'wake_ups.c', 'waker.c'),
  },
  # Not on the doubles: their own shared table is all that ThreadSanitizer would report on.
  'threads': {'sources': files('threads.c'), 'suites': ['threads'], 'pollers': native_pollers},
}
if on_linux
  mmap_symbol = cc.has_header_symbol('stdio.h', '__GLIBC__', args: '-w') ? 'mmap64' : 'mmap'
  contract_programs += {'faults': {
    'sources': files('faults.c'),
    'c_args': ['-DMMAP_SYMBOL=' + mmap_symbol],
    'link_args': '-Wl,--wrap=' + ',--wrap='.join(
      ['close', mmap_symbol, 'munmap', 'pipe2', 'poll', 'read', 'syscall', 'write']),
  }}
  contract_programs += {'kernel-timer': {
    'sources': files('kernel_timer.c'),
    'pollers': ['epoll'] + (poller == 'epoll' ? ['amalgamated'] : []),
  }}
else
  needs_linux += ['faults', 'kernel-timer', 'linkage', 'setuid']
endif

# For each program, all that it needs but a library and tested_poller.c.
contract_cases = {}

foreach name, program : contract_programs
  # Compiled once, and linked with each library. Whole, as tests register themselves.
  cases = static_library(name + '-cases', program['sources'],
    c_args: ['-DDEFAULT_TIMER="@0@"'.format(get_option('timer')),
      '-DDEFAULT_CLOCK=AE_CLOCK_' + get_option('clock').to_upper(),
      '-DSANITIZED=@0@'.format(sanitized.to_int())] + program.get('c_args', []),
    include_directories: public_include,
    dependencies: contract_deps)
  contract_cases += {name: declare_dependency(
    include_directories: public_include,
    link_whole: [cases, contract_harness],
    link_args: program.get('link_args', []),
    dependencies: contract_deps)}

  foreach tested : program.get('pollers', tested_libraries.keys())
    test(name + '-' + tested,
      executable(name + '-' + tested, 'tested_poller.c',
        c_args: '-DTESTED_POLLER="@0@"'.format(tested_libraries[tested][0]),
        dependencies: [contract_cases[name], tested_libraries[tested][1]]),
      # Each case checks for leaks itself. LeakSanitizer would make it seven times slower.
      env: {'LSAN_OPTIONS': 'detect_leaks=0'},
      suite: [tested, 'contract'] + program.get('suites', []),
      kwargs: tap_test)
  endforeach
endforeach

# A lost wake-up is a hung server, so the tests must catch each of these mistakes. The first line of
# its sed script names the test that does.
if 'kernel-timer' in contract_programs and poller == 'epoll'
  foreach mistake : ['counted-as-ready', 'kept-when-late', 'left-in-the-set', 'no-room-for-it',
      'ring-unnoticed', 'taken-from-the-parent']
    script = files('mistakes' / mistake + '.sed')
    test('kernel-timer-' + mistake, find_program('mistakes/is-caught'),
      args: [script, executable('mutant-' + mistake, 'tested_poller.c', classic_files[1],
        custom_target(input: amalgamated_on_machine, output: mistake + '.c', capture: true,
          command: [find_program('sed'), '-f', script, '@INPUT@']),
        c_args: [amalgamated_args, '-DTESTED_POLLER="epoll"'],
        include_directories: 'amalgamated',
        override_options: 'optimization=0',
        dependencies: contract_cases['kernel-timer'])],
      env: {'LSAN_OPTIONS': 'detect_leaks=0', 'CK_INCLUDE_TAGS': built_in_timers[0]},
      suite: ['epoll', 'mistakes'])
  endforeach
endif

# Building it is the test. `linkage` builds it again, as C++ too.
executable('signatures', 'signatures.c', dependencies: aetimers_dep, override_options: 'c_std=c99')

# Instrumentation adds symbols and state of its own, and LeakSanitizer fails in a set-uid program.
if on_linux and not sanitized and not get_option('b_coverage') and not get_option('count_work')
  test('linkage', find_program('linkage'),
    args: [meson.project_source_root() / 'lib/include', aetimers.get_shared_lib(),
      aetimers.get_static_lib()],
    suite: 'linkage',
    kwargs: tap_test)
  test('setuid', find_program('setuid'),
    args: [executable('print-strategy', 'print_strategy.c', dependencies: library_with[poller]),
      get_option('timer')],
    suite: 'linkage')
endif
