fs = import('fs')

known_timers = []
built_in_timers = []  # Those of this build.
built_in_lines = []
foreach line : fs.read('built_in.h').split('\n')
  if line.strip().startswith('X(')
    name = line.split('(')[1].split(',')[0]
    known_timers += name
    if get_option('timers') == [] or name in get_option('timers')
      built_in_timers += name
      built_in_lines += line.split(')')[0].replace(' ', '') + ')'
    endif
  endif
endforeach

foreach option, names : {'timer': [get_option('timer')], 'timers': get_option('timers')}
  foreach name : names
    if name not in known_timers
      error('-D@0@=@1@ names no built-in strategy. The choices are: @2@'.format(
        option, name, ', '.join(known_timers)))
    endif
  endforeach
endforeach

default_timer = get_option('timer')
if default_timer not in built_in_timers
  default_timer = get_option('timers')[0]
endif
timer_args = ['-DAE_DEFAULT_TIMER="@0@"'.format(default_timer)]
if built_in_timers != known_timers
  timer_args += '-DAE_BUILT_IN_STRATEGIES(X)=' + ''.join(built_in_lines)
endif

timer_sources = []
foreach part : ['calls', 'chain', 'queue', 'strategies'] + built_in_timers
  timer_sources += files(part + '.c')
endforeach

if get_option('count_work')
  timer_args += '-DAE_COUNT_WORK'
endif

# An X(name, symbol) for each outside strategy, as strategies.c reads them.
outside_timers = []
if get_option('extra_timer') != ''
  timer_sources += files(get_option('extra_timer'))
  outside_timers += 'X(NULL,aeTimerExtra)'
endif

taken_names = built_in_timers
foreach entry : get_option('extra_timers')
  refusal = '-Dextra_timers cannot take "@0@": '.format(entry)
  path = entry
  name_in_c = 'NULL'
  if entry.contains('=/') and not fs.is_absolute(entry)
    name = entry.split('=')[0]
    # The quote pins the match to the start of the entry: the path may hold "NAME=" too.
    path = ('"' + entry).replace('"' + name + '=', '')
    name_in_c = '"@0@"'.format(name)
    if name == '' or name.underscorify() != name.replace('-', '_').replace('.', '_')
      error(refusal + 'a name is made of letters, digits, "_", "-" and "."')
    elif name in taken_names
      error(refusal + 'another strategy is named "@0@"'.format(name))
    endif
    taken_names += name
  endif
  if not fs.is_absolute(path)
    error(refusal + 'an entry is an absolute path, or NAME=PATH')
  elif not fs.is_file(path)
    error(refusal + 'there is no such file')
  elif path.contains('"')
    error(refusal + 'C cannot include a file whose path has a double quote')
  endif

  symbol = 'aeTimerOutside@0@'.format(outside_timers.length())
  timer_sources += configure_file(input: 'outside.c.in', output: symbol + '.c',
    configuration: {'SYMBOL': symbol, 'PATH': path})
  outside_timers += 'X(@0@,@1@)'.format(name_in_c, symbol)
endforeach

if outside_timers.length() > 0
  timer_args += '-DAE_OUTSIDE_STRATEGIES(X)=' + ''.join(outside_timers)
endif
