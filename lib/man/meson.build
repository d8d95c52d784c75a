# The script is not executable, so meson runs it with its own Python, and the build needs no other.
custom_target('man-pages',
  input: ['../../docs/api.md', '../../docs/queue.md', public_headers],
  output: 'man3',
  command: [find_program('write_pages.py'), meson.project_version(), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: get_option('mandir'),
  install_tag: 'man')
