# Whoever uses this also links the library, in the form that it wants to run.
trace_replay_dep = declare_dependency(
  link_with: static_library('trace-replay', 'csv.c', 'labels.c', 'load.c', 'message.c', 'numbers.c',
    'reader.c', 'replay.c', 'table.c',
    include_directories: public_include,
    build_by_default: false),
  include_directories: ['.', public_include])
