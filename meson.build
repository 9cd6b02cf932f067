project(
  'hivefeed',
  'c',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'b_lundef=false'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DHIVEFEED_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', # Doubles must round as Java's do.
  '-Wconversion',
  '-Wno-sign-conversion',
  '-Wno-missing-field-initializers',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)

libraries = [dependency('threads')]
foreach name : [
  'jansson',
  'libisal',
  'liblz4',
  'libpcre2-8',
  'libprotobuf-c',
  'libutf8proc',
  'libuv',
  'libxxhash',
  'libzstd',
  'sqlite3',
  'yaml-0.1',
  'zlib',
]
  libraries += dependency(name, include_type: 'system')
endforeach
foreach name : ['bz2', 'csv', 'm']
  libraries += cc.find_library(name)
endforeach

includes = include_directories('.', 'exporters')
sources = []
simd_sources = [] # Compiled once for each level: see exporters/base/simd.h.

subdir('exporters')
subdir('config')
subdir('daemon')

simd_levels = {'plain': ['-DSIMD_BUILD_PLAIN'], 'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-DSIMD_BUILD_AVX2', '-mavx2', '-mbmi', '-mbmi2', '-mpclmul']
  avx512 = ['-DSIMD_BUILD_AVX512', '-mavx512bw', '-mavx512vl', '-mavx512vbmi2']
  simd_levels += {'avx2': avx2, 'avx512': avx2 + avx512}
endif
simd_objects = []
foreach level, flags : simd_levels
  simd_objects += static_library(
    level,
    simd_sources,
    c_args: flags,
    include_directories: includes,
    dependencies: libraries,
    override_options: ['optimization=3'],
  ).extract_all_objects(recursive: false)
endforeach

core = declare_dependency(
  link_with: static_library(
    'core',
    sources,
    objects: simd_objects,
    include_directories: includes,
    dependencies: libraries,
  ),
  include_directories: includes,
  dependencies: libraries,
)

races = get_option('b_sanitize') == 'thread'
hivefeed = executable(
  'hivefeed',
  main_sources + (races ? files('tests/sanitizers/c11_threads.c') : []),
  dependencies: core,
  export_dynamic: races,
  install: true,
)

subdir('systemd')

data_dir = get_option('prefix') / get_option('datadir')
install_subdir('config/examples', install_dir: data_dir / 'doc/hivefeed', exclude_directories: 'out')
install_subdir('docs', install_dir: data_dir / 'doc/hivefeed', strip_directory: true)
meson.add_install_script(
  'daemon/describe/install',
  hivefeed.full_path(),
  data_dir,
  get_option('prefix') / get_option('mandir'),
)

if get_option('tests')
  subdir('tests')
endif
