# bench/record builds these sources itself, and its tests run that build. The targets here are for
# the compilers' warnings and for clang-tidy.
recorded_libev = cc.find_library('ev', has_headers: 'ev.h', required: false)
recorded_libuv = dependency('libuv', required: false)
recorded_libevent = dependency('libevent_core', version: '>=2.1', required: false)
recorder_is_buildable = (bench_option.allowed() and host_machine.system() == 'linux'
  and cc.sizeof('void *') == 8 and cc.has_header_symbol('stdio.h', '__GLIBC__')
  and recorded_libev.found() and recorded_libuv.found() and recorded_libevent.found())
if not recorder_is_buildable
  subdir_done()
endif

static_library('recorder-preload', 'preload/hooks.c', 'preload/libc.c', 'preload/libev.c',
  'preload/libevent.c', 'preload/libuv.c', 'preload/log.c', 'preload/objects.c', 'preload/warn.c',
  'node/binding.c', 'node/start.c', 'python/start.c',
  dependencies: [recorded_libuv, recorded_libevent])

executable('ae-record', 'command/collect.c', 'command/escapes.c', 'command/history.c',
  'command/main.c', 'command/process.c', 'command/reconcile.c', 'command/rows.c',
  'command/streams.c', 'command/summary.c', 'command/support.c', 'command/warnings.c',
  'command/writer.c')
