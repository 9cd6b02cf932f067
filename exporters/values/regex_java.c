/* regex_java.c: the dialects differ in \u, in the names of properties, in some flags, and in
 * character classes, which in Java may nest and intersect. */
#include "values/regex_java.h"

#include "base/limits.h"
#include "values/numeral.h"
#include "values/unicode_escape.h"

#define ANY_CHARACTER "[\\s\\S]"
/* Java 17's \b knows the letters and digits of every script, although its \w does not. */
#define WORD "[_\\p{L}\\p{Nd}\\p{Mn}]"
#define BOUNDARY "(?:(?<=" WORD ")(?!" WORD ")|(?<!" WORD ")(?=" WORD "))"

static void move(Str *rest, size_t size, Buffer *out)
{
    size = MIN(size, rest->size);
    buffer_append(out, str_slice(*rest, 0, size));
    *rest = str_skip(*rest, size);
}

static bool take(Str *rest, Str prefix)
{
    TRY(str_starts_with(*rest, prefix));
    *rest = str_skip(*rest, prefix.size);
    return true;
}

static void append_property(Str name, bool negated, bool in_class, Buffer *out)
{
    static const char *const posix[] = {"Lower", "Upper",  "ASCII", "Alpha", "Digit",
                                        "Alnum", "Punct",  "Graph", "Print", "Blank",
                                        "Cntrl", "XDigit", "Space"};
    static const char *const renamed[][2] = {{"Letter", "L"},         {"Digit", "Nd"},
                                             {"Punctuation", "P"},    {"Control", "Cc"},
                                             {"javaLowerCase", "Ll"}, {"javaUpperCase", "Lu"},
                                             {"javaLetter", "L"},     {"javaDigit", "Nd"}};
    for (size_t i = 0; i < COUNT_OF(posix); i++) {
        if (!str_equal(name, str_of(posix[i])))
            continue;
        buffer_printf(out, "%s[:%s", in_class ? "" : "[", negated ? "^" : "");
        for (size_t at = 0; at < name.size; at++)
            buffer_append_char(out, ascii_lower(name.data[at]));
        buffer_append_cstr(out, in_class ? ":]" : ":]]");
        return;
    }
    take(&name, STR("Is"));
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (str_equal(name, str_of(renamed[i][0])))
            name = str_of(renamed[i][1]);
    buffer_printf(out, "\\%c{%.*s}", negated ? 'P' : 'p', STR_ARG(name));
}

static void translate_escape(Str *rest, bool in_class, Buffer *out)
{
    char letter = (char)(rest->size > 1 ? rest->data[1] : 0);
    bool property = ascii_lower(letter) == 'p' && rest->size > 2 && rest->data[2] == '{';
    size_t end = letter == 'Q' ? str_find(*rest, STR("\\E"))
                 : property    ? str_find(*rest, STR("}"))
                               : 0;
    if (unicode_escape_unit(*rest) >= 0) {
        buffer_printf(out, "\\x{%x}", (unsigned)unicode_escape_take(rest));
    } else if (letter == 'Q' || end == STR_NOT_FOUND) {
        move(rest, end == STR_NOT_FOUND ? rest->size : end + 2, out);
    } else if (property) {
        append_property(str_slice(*rest, 3, end), letter == 'P', in_class, out);
        *rest = str_skip(*rest, end + 1);
    } else if (!in_class && ascii_lower(letter) == 'b') {
        buffer_append_cstr(out, letter == 'b' ? BOUNDARY : "(?!" BOUNDARY ")");
        *rest = str_skip(*rest, 2);
    } else if (!in_class && char_is_one_of(letter, "DSW")) {
        /* Where invalid UTF-8 is allowed, PCRE2 10.42's machine code for these three matches
         * nothing outside ASCII. As classes they work. */
        buffer_printf(out, "[^\\%c]", ascii_lower(letter));
        *rest = str_skip(*rest, 2);
    } else {
        move(rest, 2, out);
    }
    /* After a set such as \w, Java takes a hyphen for itself. */
    if (in_class && letter && strchr("dDsSwWhHvVpP", letter) && str_take_char(rest, '-'))
        buffer_append_cstr(out, "\\-");
}

static bool ends_members(Str rest)
{
    return !rest.size || rest.data[0] == '[' || rest.data[0] == ']' ||
           str_starts_with(rest, STR("&&"));
}

/* Plain members, with no brackets round them. */
static void translate_members(Str *rest, Buffer *out)
{
    for (bool first = true; rest->size && (first || !ends_members(*rest)); first = false) {
        if (rest->data[0] == '\\') {
            translate_escape(rest, true, out);
            continue;
        }
        if (first && char_is_one_of(rest->data[0], "^:.=]"))
            buffer_append_char(out, '\\');
        move(rest, 1, out);
    }
}

static void translate_class(Str *rest, int depth, Buffer *out);

/* Each side of an intersection becomes a look-ahead at the one character that is then taken. */
static void translate_compound(Str *rest, bool negated, int depth, Buffer *out)
{
    buffer_append_cstr(out, negated ? "(?:(?!(?=" : "(?:(?:(?=");
    for (const char *joint = ""; rest->size && rest->data[0] != ']'; joint = "|") {
        if (take(rest, STR("&&")))
            joint = ")(?=";
        buffer_append_cstr(out, joint);
        if (depth < LIMIT_NESTING && str_take_char(rest, '[')) {
            translate_class(rest, depth + 1, out);
        } else {
            buffer_append_char(out, '[');
            translate_members(rest, out);
            buffer_append_char(out, ']');
        }
    }
    buffer_append_cstr(out, str_take_char(rest, ']') ? "))" ANY_CHARACTER ")" : "[");
}

/* From just after its opening bracket. */
static void translate_class(Str *rest, int depth, Buffer *out)
{
    bool negated = str_take_char(rest, '^');
    Str members = *rest;
    size_t start = out->size;
    buffer_append_cstr(out, negated ? "[^" : "[");
    if (!str_starts_with(*rest, STR("[")))
        translate_members(rest, out);
    if (!rest->size || rest->data[0] == ']') {
        move(rest, 1, out);
        return;
    }
    out->size = start;
    *rest = members;
    translate_compound(rest, negated, depth, out);
}

/* PCRE2 has no flag u, since it always folds case by Unicode. */
static void translate_flags(Str *rest, Buffer *out)
{
    buffer_append_cstr(out, "(?");
    while (rest->size && char_is_one_of(rest->data[0], "imsxu-"))
        if (!str_take_char(rest, 'u'))
            move(rest, 1, out);
}

void regex_translate(Str pattern, Buffer *out)
{
    if (take(&pattern, STR("(?U)")))
        buffer_append_cstr(out, "(*UCP)");
    while (pattern.size) {
        if (pattern.data[0] == '\\')
            translate_escape(&pattern, false, out);
        else if (str_take_char(&pattern, '['))
            translate_class(&pattern, 0, out);
        else if (take(&pattern, STR("(?")))
            translate_flags(&pattern, out);
        else
            move(&pattern, 1, out);
    }
}
