sources += files(
  'postgres/cursor.c',
  'postgres/insert.c',
  'postgres/postgres.c',
  'postgres/remote.c',
  'postgres/rows.c',
  'postgres/scan.c',
  'postgres/select.c',
  'kafka/client.c',
  'kafka/fetcher.c',
  'kafka/insert.c',
  'kafka/jaas.c',
  'kafka/kafka.c',
  'kafka/marks.c',
  'kafka/position.c',
  'kafka/records.c',
  'kafka/scan.c',
  'kafka/security.c',
  'kafka/settings.c',
  'kafka/spans.c',
  'table.c',
)

sources += files(
  'files/columns.c',
  'files/files.c',
  'files/format.c',
  'files/listing.c',
  'files/magic.c',
  'files/partitions.c',
  'files/position.c',
  'files/scan.c',
  'files/stitch.c',
  'files/unpack.c',
)

subdir('hbase')
