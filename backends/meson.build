poller = get_option('poller') == 'auto' ? 'epoll' : get_option('poller')
poller_sources = files(poller + '.c')
