/* quote.c: text and names as HiveQL that parses back to them. */
#include "hiveql/parser.h"
#include "hiveql/span.h"

void hiveql_append_escaped(Buffer *out, Str text)
{
    for (size_t at = 0; at < text.size; at++) {
        char c = text.data[at];
        /* Escaping ; and $ keeps the text from Hive's own splitter and variables. */
        bool is_variable = c == '$' && at + 1 < text.size && text.data[at + 1] == '{';
        if (curly_quote_at(str_skip(text, at))) {
            buffer_printf(out, "\\u20%02X", (unsigned)(text.data[at + 2] & 0x3F));
            at += CURLY_QUOTE_BYTES - 1;
        } else if (c == '\\' || c == '\'' || c == '"') {
            buffer_printf(out, "\\%c", c);
        } else if (c == '\t' || c == '\n') {
            buffer_append_cstr(out, c == '\t' ? "\\t" : "\\n");
        } else if ((uint8_t)c < ' ' || c == ';' || is_variable) {
            buffer_printf(out, "\\%03o", (unsigned)c);
        } else {
            buffer_append_char(out, c);
        }
    }
}

void hiveql_append_string(Buffer *out, Str text)
{
    buffer_append_char(out, '\'');
    hiveql_append_escaped(out, text);
    buffer_append_char(out, '\'');
}

void hiveql_append_name(Buffer *out, const char *name)
{
    buffer_append_char(out, '`');
    buffer_append_replacing(out, str_of(name), STR("`"), STR("``"));
    buffer_append_char(out, '`');
}
