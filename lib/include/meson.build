version_parts = meson.project_version().split('.')

# The include path has the build folder first, so this copy is the one that programs see.
versioned_header = configure_file(input: 'ae_ext.h', output: 'ae_ext.h',
  configuration: {'MAJOR': version_parts[0], 'MINOR': version_parts[1], 'PATCH': version_parts[2]})

public_headers = [files('ae.h', '../../timers/include/ae_queue.h'), versioned_header]
public_include = include_directories('.', '../../timers/include')
