/* One contract for every kind of storage. It runs on a local folder, or on the URL in
 * TEST_STORAGE_URL with the settings in TEST_STORAGE_CONF: see tests/e2e/test_storages.py. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/path.h"
#include "config/hadoop_xml.h"
#include "storage/storage.h"

typedef struct Place {
    Properties settings;
    Storage *storage;
    const char *directory;
} Place;

static Place *place_open(void)
{
    Place *place = ARENA_NEW(test_arena, Place);
    const char *root = getenv("TEST_STORAGE_URL"), *conf = getenv("TEST_STORAGE_CONF");
    if (conf)
        assert_ok(hadoop_xml_load(conf, test_arena, &place->settings, &test_error));
    place->directory =
        arena_printf(test_arena, "%s/hivefeed-storage-%d/a b", root ? root : P_tmpdir, getpid());
    assert_ok(storage_open(place->directory, &place->settings, &place->storage, &test_error));
    bool made = storage_make_directory(place->storage, place->directory, &test_error);
    if (!made) /* Some tests expect that. */
        storage_free(place->storage);
    assert_ok(made);
    return place;
}

static void place_close(Place *place)
{
    FileInfo info;
    const char *top = path_parent(test_arena, place->directory);
    assert_ok(storage_remove_tree(place->storage, top, &test_error));
    assert_ok(storage_stat(place->storage, top, &info, &test_error));
    assert_int_equal(info.kind, FILE_MISSING);
    storage_free(place->storage);
}

DEFINE_OWNED(Place, place_close)

static const char *put(Place *place, const char *name, Str bytes)
{
    const char *url = path_join(test_arena, place->directory, name);
    assert_ok(storage_write_all(place->storage, url, (FileAccess){0}, bytes, &test_error));
    return url;
}

static void assert_holds(Place *place, const char *url, Str expected)
{
    SCOPED_BUFFER bytes = {0};
    assert_ok(storage_read_all(place->storage, url, GIB, &bytes, &test_error));
    assert_true(str_equal(buffer_str(&bytes), expected));
}

TEST(awkward_names_are_written_listed_in_order_renamed_and_read)
{
    OWNED(Place) place = place_open();
    const char *names[] = {".hidden", "100%", "_a&b",    "a b",    "a+b", "a;b",
                           "k=v",     "q?#",  "t=a%3Ab", "z%2541", "é"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *draft =
            put(place, arena_printf(test_arena, "%s.tmp", names[i]), str_of(names[i]));
        const char *url = path_join(test_arena, place->directory, names[i]);
        assert_ok(storage_rename(place->storage, draft, url, false, &test_error));
        assert_holds(place, url, str_of(names[i]));
    }
    FileList listed;
    assert_ok(storage_list(place->storage, place->directory, test_arena, &listed, &test_error));
    assert_int_equal(listed.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(listed.items[i].name, names[i]);
        assert_int_equal(listed.items[i].size, strlen(names[i]));
    }
}

TEST(a_rename_replaces_a_file_only_when_told_to)
{
    OWNED(Place) place = place_open();
    const char *old = put(place, "old", STR("old")), *new = put(place, "new", STR("newer"));
    assert_false(storage_rename(place->storage, new, old, false, &test_error));
    assert_holds(place, old, STR("old"));
    assert_ok(storage_rename(place->storage, new, old, true, &test_error));
    assert_false(storage_rename(place->storage, new, old, true, &test_error));
    assert_holds(place, old, STR("newer"));
    assert_ok(storage_remove(place->storage, new, &test_error));
}

TEST(an_empty_file_and_a_large_one_come_back_whole)
{
    OWNED(Place) place = place_open();
    assert_holds(place, put(place, "empty", STR("")), STR(""));
    uint64_t seed = 1, *words = ARENA_UNINIT(test_arena, uint64_t, 5 * MIB);
    for (size_t i = 0; i < 5 * MIB; i++)
        words[i] = test_random(&seed);
    Str large = {(const char *)words, 5 * MIB * sizeof *words - 3};
    assert_holds(place, put(place, "large", large), large);
}

TEST(a_file_that_is_replaced_after_it_was_listed_is_noticed)
{
    OWNED(Place) place = place_open();
    const char *url = put(place, "data", STR("first"));
    FileList listed;
    assert_ok(storage_list(place->storage, place->directory, test_arena, &listed, &test_error));
    OWNED(InputFile) file = NULL;
    assert_ok(storage_open_file(place->storage, url, &listed.items[0], &file, &test_error));
    assert_ok(input_check(file, &test_error));
    assert_ok(
        storage_rename(place->storage, put(place, "next", STR("second")), url, true, &test_error));
    assert_fails(input_check(file, &test_error),
                 arena_printf(test_arena, "file \"%s\" changed while it was being read", url));
}
