sources += files(
  'avro.c',
  'avro_columns.c',
  'avro_decode.c',
  'avro_encode.c',
  'avro_plan.c',
  'avro_registry.c',
  'avro_schema.c',
  'writer/cells.c',
  'writer/compile.c',
  'writer/format.c',
  'writer/print.c',
  'writer/protect.c',
  'writer/validate.c',
  'writer/width.c',
  'writer/write.c',
  'nested_text.c',
)
simd_sources += files(
  'writer/join_simd.c',
  'writer/quote_simd.c',
)

sources += files(
  'bad_rows.c',
  'fields.c',
  'input/csv.c',
  'input/delimited.c',
  'input/grid.c',
  'input/hive_opencsv.c',
  'input/inspect.c',
  'input/json.c',
  'input/json_value.c',
  'input/regex.c',
  'input/separated.c',
  'input/separator.c',
  'input/strays.c',
  'json_scan.c',
  'map_keys.c',
  'reader.c',
  'serde.c',
  'spelling.c',
)
simd_sources += files(
  'input/grid_simd.c',
  'input/json_simd.c',
  'survey_simd.c',
)
