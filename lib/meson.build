subdir('include')
internal_include = include_directories('include', 'loop', 'trace', '../timers', '../timers/include',
  '../backends')

# All but the poller, so that tests can link it with each back end.
core_sources = timer_sources
foreach name : ['alarm', 'allocation', 'file_events', 'fork', 'loop', 'observer', 'pass', 'slab',
    'sleep', 'time_events', 'timer_store', 'timer_walk', 'wait', 'waker']
  core_sources += files('loop' / name + '.c')
endforeach
core_sources += files(get_option('environment') ? 'loop/environment.c' : 'without/environment.c')
core_sources += files(get_option('trace') ?
  ['trace/trace.c', 'trace/trace_file.c', 'trace/trace_start.c'] : 'without/trace.c')

# gcc 12 packs neighbouring counters into vector registers, which slows the timers by about 7%.
# A pass calls the C library three times, and -fno-plt saves each call a jump.
speed_args = cc.get_supported_arguments('-fno-tree-slp-vectorize', '-fno-plt')

clock_args = ['-DAE_DEFAULT_CLOCK=AE_CLOCK_' + get_option('clock').to_upper(),
  '-DAETIMERS_GRANULARITY=@0@'.format(get_option('granularity'))]

if get_option('kernel_timer')
  clock_args += '-DAE_DEFAULT_KERNEL_TIMER=true'
endif

environment_args = []
if cc.has_header_symbol('stdlib.h', 'secure_getenv', args: ['-D_GNU_SOURCE', '-w'])
  environment_args += '-DAE_HAVE_SECURE_GETENV'
endif

library_args = timer_args + clock_args + environment_args + speed_args

links_statically = get_option('default_library') == 'static'
# A parent project that links us statically needs none of our files once it is built.
installs = not (meson.is_subproject() and links_statically)

aetimers = both_libraries('aetimers', core_sources, poller_sources,
  c_args: library_args,
  include_directories: internal_include,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: installs)

if installs
  install_headers(public_headers, subdir: 'aetimers')
  import('pkgconfig').generate(aetimers, subdirs: 'aetimers',
    description: 'The ae event loop with swappable timer strategies')
  install_data('debugger/aetimers-gdb.py', install_dir: get_option('datadir') / 'aetimers')
  subdir('cmake')
endif
if not meson.is_subproject()
  subdir('man')
  meson.add_dist_script('amalgamation/add-to-tarball')
endif

aetimers_dep = declare_dependency(include_directories: public_include,
  link_with: links_statically ? aetimers.get_static_lib() : aetimers)
meson.override_dependency('aetimers', aetimers_dep)
