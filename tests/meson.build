cmocka = dependency('cmocka')

foreach name : [
  'operators',
  'storage',
  'writer',
  'codecs',
  'base',
  'numbers',
  'text',
  'characters',
  'times',
  'hiveql',
  'pipeline',
  'reader',
  'json_scan',
]
  test(
    name,
    executable(
      'test_' + name,
      'unit' / 'test_' + name + '.c',
      dependencies: [core, cmocka],
      build_by_default: false,
    ),
    timeout: 600,
  )
endforeach

# They link only in the clang build of tests/fuzz/run, but clang-tidy needs them listed in any.
listing = run_command('sh', '-c', 'basename -s .c "$0"/fuzz/*.c', meson.current_source_dir(), check: true)
foreach name : listing.stdout().split()
  executable(
    name,
    'fuzz' / name + '.c',
    dependencies: core,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach

# The same goes for this, which the program has only under ThreadSanitizer.
static_library('c11_threads', 'sanitizers/c11_threads.c', build_by_default: false)
