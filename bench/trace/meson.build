trace_replay_include = include_directories('.')
trace_replay_sources = files('csv.c', 'labels.c', 'load.c', 'message.c', 'numbers.c', 'reader.c',
  'replay.c', 'table.c')

trace_replay_dep = declare_dependency(
  link_with: static_library('trace-replay', trace_replay_sources, dependencies: aetimers_dep,
    build_by_default: false),
  include_directories: trace_replay_include,
  dependencies: aetimers_dep)
