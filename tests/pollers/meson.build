# Errors are injected through the doubles and the GNU linker's --wrap, so this needs Linux.
if not on_linux
  needs_linux += 'pollers'
  subdir_done()
endif

wrapped_calls = {
  'epoll': ['-Wl,--wrap=epoll_create,--wrap=epoll_ctl,--wrap=epoll_wait,--wrap=syscall'],
  'select': ['-Wl,--wrap=pselect'],
}

shared_poller_tests = static_library('poller-tests', 'fault_test.c', 'fixture.c', 'seam_test.c',
  include_directories: internal_include,
  dependencies: [doubles_dep, test_main_dep])

poller_programs = {}
foreach name, library : library_with
  program = executable('poller-' + name, name + '_test.c',
    link_whole: shared_poller_tests,
    link_args: wrapped_calls.get(name, []),
    dependencies: [library, doubles_dep, test_main_dep])
  poller_programs += {name: program}
  test('poller-' + name, program, suite: [name, 'pollers'], kwargs: tap_test)
endforeach

# The doubles must have teeth: each of these mistakes has to fail the test that its sed script
# names. A script that no longer matches leaves the back end correct, and that fails here too.
mistakes = {
  'no-merging': 'kqueue',
  'no-undo': 'kqueue',
  'no-renewal': 'evport',
  'trusted-count': 'evport',
}
sed = find_program('sed')
foreach mistake, name : mistakes
  script = files('mistakes' / mistake + '.sed')
  mutant = custom_target(output: mistake + '.c', input: '../../backends' / name + '.c',
    command: [sed, '-f', script, '@INPUT@'], capture: true)
  test('@0@-with-@1@'.format(name, mistake), find_program('mistakes/is-caught'),
    args: [script, executable('mutant-' + mistake, mutant,
      objects: [core_objects, poller_programs[name].extract_objects(name + '_test.c')],
      include_directories: internal_include,
      link_whole: shared_poller_tests,
      dependencies: [doubles_dep, test_main_dep])],
    suite: 'pollers',
    timeout: 600)
endforeach
