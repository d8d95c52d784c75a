timer_sources = files('due_batch.c', 'heap.c', 'list.c', 'skiplist.c', 'sorted.c',
  'strategies.c', 'wheel.c', 'wheel_buckets.c')
timer_args = ['-DAE_DEFAULT_TIMER="@0@"'.format(get_option('timer'))]

if get_option('extra_timer') != ''
  timer_sources += files(get_option('extra_timer'))
  timer_args += '-DAE_EXTRA_TIMER'
endif
