small_examples = []
foreach name : ['hello', 'periodic', 'wake', 'embed', 'daemon', 'queue']
  small_examples += executable('ae-example-' + name, name + '.c',
    dependencies: [aetimers_dep, dependency('threads')])
endforeach
small_examples += executable('ae-example-monitor', 'monitor.c', export_dynamic: true,
  dependencies: [aetimers_dep, dependency('dl', required: false)])

example_parser_dep = declare_dependency(sources: files('server/parser.c'),
  include_directories: 'server')

# illumos keeps its socket calls outside libc.
socket_dep = host_machine.system() == 'sunos' ? cc.find_library('socket') : []
example_server = executable('ae-example-server',
  'server/buffer.c', 'server/commands.c', 'server/main.c', 'server/server.c',
  dependencies: [aetimers_dep, example_parser_dep, socket_dep])
examples_dir = meson.current_build_dir()
