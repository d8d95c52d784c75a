subdir('engine')
if not is_variable('ae_engine')
  subdir_done()
endif

subdir('queues')

launcher = configure_file(input: 'kit/ae-bench.in', output: 'ae-bench.script',
  configuration: {'python': python.full_path(), 'bench': meson.current_source_dir()})
ae_bench = custom_target('ae-bench', input: launcher, output: 'ae-bench',
  depends: [ae_engine, queue_modules],
  command: ['install', '-m', '755', '@INPUT@', '@OUTPUT@'], build_by_default: true)
