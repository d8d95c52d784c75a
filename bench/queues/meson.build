# Each queue is a module that the engine loads. All are optimised across their files, so it does not
# matter how an author has split them. bench/run builds the rest with the flags of plain-heap.c.
queue_args = ['-flto', '-fno-semantic-interposition', '-DNDEBUG']
queue_module = {'name_prefix': '', 'link_depends': 'exports.map',
  'link_args': queue_args + [
    '-Wl,-Bsymbolic,--version-script=' + meson.current_source_dir() / 'exports.map']}

queue_modules = []
foreach name : ['floor', 'plain-heap']
  queue_modules += shared_module(name, name + '.c', c_args: queue_args, kwargs: queue_module)
endforeach

timers_include = include_directories('../../timers', '../../timers/include')
timer_objects = static_library('timers', timer_sources, include_directories: timers_include,
  c_args: queue_args + timer_args + ['-include', meson.current_source_dir() / 'aetimers.h'],
  build_by_default: false).extract_all_objects(recursive: false)

# In the library's order. Each entry is X(name,symbol).
index = 0
foreach entry : built_in_lines + outside_timers
  source = entry in built_in_lines ? 'aetimers ' + meson.project_version() : 'an added strategy'
  queue_modules += shared_module('strategy-@0@'.format(index), 'aetimers.c', objects: timer_objects,
    c_args: queue_args + ['-DBENCH_STRATEGY=' + entry.split(',')[1].strip(')'),
      '-DBENCH_SOURCE="@0@"'.format(source)],
    include_directories: timers_include, kwargs: queue_module)
  index += 1
endforeach

# Only so that the linters and both compilers see the shipped queues.
foreach file, header : {'ace.cpp': 'ace/Version.h', 'asio.cpp': 'asio/version.hpp',
    'osmocom.c': 'osmocom/core/timer.h'}
  if tests_option.allowed() and meson.get_compiler('cpp').has_header(header)
    version = '-DBENCH_PACKAGE_VERSION=""'
    static_library(fs.stem(file), file, c_args: version, cpp_args: version)
  endif
endforeach
