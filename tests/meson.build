if not meson.is_subproject()
  subdir('packaging')
endif

check_dep = dependency('check', required: tests_option, include_type: 'system')

# Some tests stand on epoll, /proc or the GNU linker's --wrap. Elsewhere they add their names here.
on_linux = host_machine.system() == 'linux'
needs_linux = []

if check_dep.found()
  # What each poller needs beside its own file: nothing on a real kernel, or else a double.
  poller_needs = {}
  foreach name : native_pollers
    poller_needs += {name: []}
  endforeach

  subdir('doubles')
  subdir('support')

  # One line for each folder of tests.
  subdir('contract')
  subdir('counting')
  if on_linux and not get_option('kernel_timer')
    subdir('defaults')
  endif
  subdir('dialects')
  subdir('pollers')
  subdir('server')
  subdir('trace')
endif

subdir('model')
if check_dep.found()
  subdir('fuzz')
  subdir('queue')
  subdir('strategies')
  if on_linux
    subdir('stress')
  else
    needs_linux += 'stress'
  endif
endif
subdir('bench')
subdir('record')

# So that the run lists each of them as skipped.
foreach name : needs_linux
  test(name + ' (left out, as it needs Linux)', find_program('sh'), args: ['-c', 'exit 77'])
endforeach
