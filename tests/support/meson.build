threads_dep = dependency('threads')

# Link this, define testSuite() as main.h declares it, and give test() the kwargs `tap_test`.
test_main_dep = declare_dependency(
  link_with: static_library('test-main', 'main.c', dependencies: check_dep),
  include_directories: '.',
  dependencies: check_dep)
tap_test = {'protocol': 'tap', 'timeout': 600}

# Give it a folder of unittest cases.
python_tests = find_program('tap.py')

# The very objects that ship, without the poller.
core_objects = aetimers.extract_objects(core_sources)

# The library with each poller. It is static, so a test can reach its insides and wrap its calls.
library_with = {}
foreach name, needs : poller_needs
  library_with += {name: declare_dependency(
    link_with: static_library('aetimers-' + name, '../../backends' / name + '.c',
      objects: core_objects,
      include_directories: internal_include,
      dependencies: needs),
    include_directories: internal_include,
    dependencies: needs)}
endforeach

# For a custom_target that writes an amalgamation. It runs again whenever the library is rebuilt.
amalgamate = [find_program('../../lib/amalgamate'), '@OUTDIR@']
amalgamator_inputs = [files('../../lib/amalgamate')]
foreach name : ['amalgamation/c_text.py', 'amalgamation/dialect.py', 'amalgamation/names.py',
    'amalgamation/options.h', 'amalgamation/output.py', 'amalgamation/queue_options.h',
    'amalgamation/unity.h',
    'dialects/redis.h', 'dialects/valkey-8.0.h', 'dialects/valkey-8.1.h']
  amalgamator_inputs += files('../../lib' / name)
endforeach
amalgamated_files = {'output': ['ae.c', 'ae.h', 'ae_ext.h'], 'depend_files': amalgamator_inputs,
  'depends': aetimers.get_static_lib()}
