# They need no test framework, so cross builds run them too. ./run builds them as a user would.
foreach name : ['consumer', 'describe', 'configured', 'inspected', 'live_at_exit',
    'short_sleeps']
  executable('ae-' + name, 'consumer' / name + '.c', dependencies: aetimers_dep,
    build_by_default: tests_option.allowed())
endforeach

# What a slimmer build puts in the place of the environment and the recorder.
static_library('stand-ins', '../../lib/without/environment.c', '../../lib/without/trace.c',
  include_directories: internal_include, build_by_default: tests_option.allowed())
