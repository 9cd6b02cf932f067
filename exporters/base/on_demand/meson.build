# The libraries that few runs need and that are slow to load: see ../library.h.
on_demand = {
  'archive': dependency('libarchive', include_type: 'system'),
  'crypto': dependency('libcrypto', include_type: 'system'),
  'curl': dependency('libcurl', include_type: 'system'),
  'gpgme': dependency('gpgme', include_type: 'system'),
  'gssapi_krb5': dependency('krb5-gssapi', include_type: 'system'),
  'microhttpd': dependency('libmicrohttpd', include_type: 'system'),
  'pq': dependency('libpq', include_type: 'system'),
  'rdkafka': dependency('rdkafka', include_type: 'system'),
  'sasl2': dependency('libsasl2', include_type: 'system'),
  'snappy': dependency('snappy', include_type: 'system'),
  'ssh2': dependency('libssh2', include_type: 'system'),
  'systemd': dependency('libsystemd', include_type: 'system'),
  'xml2': dependency('libxml-2.0', include_type: 'system'),
  'zookeeper_mt': cc.find_library('zookeeper_mt'),
}

linked = []
foreach name, library : on_demand
  header = custom_target(
    output: name + '_symbols.h',
    command: [find_program('write-header'), name, cc.cmd_array()],
    capture: true,
  )
  libraries += declare_dependency(
    sources: header,
    dependencies: library.partial_dependency(compile_args: true, includes: true),
  )
  linked += library
endforeach

# Never installed: a package's build reads from it what the program depends on.
shared_module(
  'on_demand',
  '../library.c',
  include_directories: includes,
  dependencies: linked,
  override_options: ['b_asneeded=false'],
  link_args: '-Wl,--no-as-needed',
)
