check_dep = dependency('check', required: tests_option)

if check_dep.found()
  # What each poller needs beside its own file: nothing on a real kernel, or else a double.
  poller_needs = {}
  foreach name : native_pollers
    poller_needs += {name: []}
  endforeach

  subdir('support')

  # One line for each folder of tests.
  subdir('server')
endif
