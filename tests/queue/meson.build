queue_test_deps = [test_main_dep, model_dep, library_with[poller]]
foreach name : ['calls', 'model']
  test('queue-' + name, executable('queue-' + name, name + '_test.c', dependencies: queue_test_deps),
    suite: 'queue', kwargs: tap_test)
endforeach
