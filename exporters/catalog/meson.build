sources += files(
  'metastore_partitions.c',
  'metastore_table.c',
  'metastore.c',
  'alter.c',
  'catalog.c',
  'ddl.c',
  'ddl_text.c',
  'load.c',
  'location.c',
  'partition.c',
  'private_form.c',
)
