# In the order that `auto` prefers: a name, a header, and a function that the header must declare.
poller_probes = [
  ['evport', 'port.h', 'port_create'],
  ['epoll', 'sys/epoll.h', 'epoll_create1'],
  ['kqueue', 'sys/event.h', 'kqueue'],
  ['select', 'sys/select.h', 'pselect'],
]

# -w, as the probe's own code draws a warning, and CFLAGS may hold -Werror.
native_pollers = []
foreach probe : poller_probes
  if cc.has_header_symbol(probe[1], probe[2], prefix: '#include <sys/types.h>',
      args: ['-D_GNU_SOURCE', '-w'])
    native_pollers += probe[0]
  endif
endforeach

poller = get_option('poller')
if native_pollers.length() == 0
  error('This system has none of the pollers evport, epoll, kqueue and select.')
elif poller == 'auto'
  poller = native_pollers[0]
elif poller not in native_pollers
  error('This system has no @0@. Set -Dpoller to one of: auto, @1@.'.format(
    poller, ', '.join(native_pollers)))
endif

poller_sources = files(poller + '.c')
