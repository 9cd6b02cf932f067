/* validate.h: refuses a format whose files nobody could read back, before any row is read. */
#pragma once

#include "formats/writer/internal.h"

bool quotes_anything(const OutputFormat *format); /* By its own setting, or by a column's. */

MUST_USE bool validate_format(const OutputFormat *format, const Schema *schema, Error *err);
MUST_USE bool validate_column(const OutputFormat *format, const ColumnWriter *column, Error *err);
