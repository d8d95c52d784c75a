project('aetimers', 'c',
  version: '1.3.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')

# Strict C11 hides POSIX and the pollers. Each system has its own name for "show everything".
add_project_arguments('-D_GNU_SOURCE', '-D_DARWIN_C_SOURCE', '-D_NETBSD_SOURCE',
  '-D__EXTENSIONS__', '-D_FILE_OFFSET_BITS=64', language: 'c')

tests_option = get_option('tests').disable_auto_if(meson.is_subproject()).require(
  get_option('environment'), error_message: 'they set AE_TIMER, so they need -Denvironment=true').require(
  get_option('trace') and get_option('timers') == [] and get_option('granularity') == 1000000,
  error_message: 'they need the defaults of -Dtrace, -Dtimers and -Dgranularity')
bench_option = get_option('bench').disable_auto_if(meson.is_subproject())

subdir('timers')
subdir('backends')
subdir('lib')
if not meson.is_subproject()
  subdir('docs/examples')
endif
subdir('bench/recorder')
subdir('bench')
subdir('tests')
