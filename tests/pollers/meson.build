# Errors are injected through the doubles and the GNU linker's --wrap, so this needs Linux.
if 'epoll' not in native_pollers
  subdir_done()
endif

wrapped_calls = {
  'epoll': ['-Wl,--wrap=epoll_create1,--wrap=epoll_ctl,--wrap=epoll_wait,--wrap=syscall'],
  'select': ['-Wl,--wrap=pselect'],
}

shared_poller_tests = static_library('poller-tests', 'fault_test.c', 'fixture.c', 'seam_test.c',
  include_directories: internal_include,
  dependencies: [doubles_dep, test_main_dep])

foreach name, library : library_with
  test('poller-' + name,
    executable('poller-' + name, name + '_test.c',
      link_whole: shared_poller_tests,
      link_args: wrapped_calls.get(name, []),
      dependencies: [library, doubles_dep, test_main_dep]),
    suite: [name, 'pollers'],
    kwargs: tap_test)
endforeach
