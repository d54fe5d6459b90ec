#include "support.h"

#include "base/file.h"
#include "base/hostlist.h"
#include "base/lines.h"
#include "base/random.h"
#include "base/shell.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"

#include <jansson.h>
#include <string.h>

static const char *expand(const char *expression)
{
    struct strings hosts = {0};

    return hostlist_expand(pool, expression, &hosts, &error) < 0 ? error.message
                                                                 : strings_join(pool, &hosts, " ");
}

static const char *fold(const char *names)
{
    struct strings hosts = strings_split(pool, names, " ");

    return hostlist_fold(pool, &hosts);
}

TEST(host_lists_expand_as_slurm_does)
{
    assert_string_equal(expand("gpu[08-11]"), "gpu08 gpu09 gpu10 gpu11");
    assert_string_equal(expand("x[7,07,007],y"), "x7 x07 x007 y");
    assert_string_equal(expand("r[1-2]-ib"), "r1-ib r2-ib");
    assert_string_equal(expand("a[1-2]b[1-2]c[1-2]"),
                        "a1b1c1 a1b1c2 a2b1c1 a2b1c2 a1b2c1 a1b2c2 a2b2c1 a2b2c2");
    assert_string_equal(expand(" a1, a2\tb[9-10]\n"), "a1 a2 b9 b10");
}

TEST(bad_host_lists_say_why)
{
    assert_contains(expand("n[1-4"), "not closed");
    assert_contains(expand("n[4-1]"), "runs backwards");
    assert_contains(expand("n[1-8/2]"), "expected ',' or ']' at '/2]'");
    assert_contains(expand("n[]"), "expected a number");
    assert_contains(expand("-oProxyCommand"), "cannot start with '-'");
    assert_contains(expand("n1;id"), "unexpected character at ';id'");
    assert_contains(expand("n[1-99999999999]"), "more than 1048576 hosts");
    assert_contains(expand("a[1-9999]b[1-9999]"), "more than 1048576 hosts");
}

TEST(host_lists_fold)
{
    assert_string_equal(fold("n10 n9 n1 n2 n2 head"), "head,n[1-2,9-10]");
    assert_string_equal(fold("n09 n10 n8 n011"), "n[8,09-10,011]");
    assert_string_equal(fold("c1.dc2.org c2.dc2.org"), "c[1-2].dc2.org");
    assert_string_equal(fold("10.0.0.1 10.0.0.2"), "10.0.0.[1-2]");
    assert_string_equal(fold("n n1"), "n,n1");
}

TEST(folding_then_expanding_gives_the_same_hosts)
{
    static const char *const prefixes[] = {"n", "r1-n", "", "gpu0", "a.b"};
    static const char *const suffixes[] = {"", "-ib", ".x1.org"};

    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = random_stream(seed, 0);
        struct dictionary hosts = {0};
        struct strings again = {0};
        for (size_t left = 1 + random_below(&random, 60); left > 0; left--) {
            const char *prefix = prefixes[random_below(&random, COUNT_OF(prefixes))];
            const char *suffix = suffixes[random_below(&random, COUNT_OF(suffixes))];
            int width = (int)random_below(&random, 4);
            dictionary_add(
                pool, &hosts,
                pool_printf(pool, "%s%0*zu%s", prefix, width, random_below(&random, 14), suffix));
        }
        assert_int_equal(hostlist_expand(pool, hostlist_fold(pool, &hosts.names), &again, &error),
                         0);
        assert_int_equal(again.count, hosts.names.count);
        for (size_t i = 0; i < again.count; i++)
            assert_int_not_equal(dictionary_find(&hosts, again.items[i]), NO_INDEX);
    }
}

static double duration(const char *text)
{
    double seconds;

    return units_parse_duration(text, &seconds, &error) < 0 ? -1 : seconds;
}

TEST(durations_sizes_and_shares)
{
    static const char *const bad[] = {"", "1x", "-5s", "1:30", "1h30", "nan", "0x10", "1e99"};
    size_t bytes = 0;
    double share = 0;

    assert_true(duration("90") == 90 && duration("1h30m") == 5400 && duration("500ms") == 0.5);
    assert_true(duration("2 min") == 120 && duration("1:02:03") == 3723);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_true(duration(bad[i]) == -1);
    assert_int_equal(units_parse_size("1.5GiB", &bytes, &error), 0);
    assert_int_equal(bytes, 3 * GIB / 2);
    assert_int_equal(units_parse_share("5 %", &share, &error), 0);
    assert_true(share == 0.05);
    assert_int_equal(units_parse_share("5", &share, &error), -1);
}

TEST(a_word_is_found_where_strstr_finds_it)
{
    static const char *const words[] = {"", "b", "ab", "aab", "abb", "ba", "abc"};
    struct buffer text = {.pool = pool};

    for (size_t false_starts = 0; false_starts < 40; false_starts++) {
        const char *ending = pool_printf(pool, "%sbb", buffer_text(&text));
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            assert_ptr_equal(text_find(ending, words[i]), strstr(ending, words[i]));
            assert_ptr_equal(text_find(buffer_text(&text), words[i]),
                             strstr(buffer_text(&text), words[i]));
        }
        buffer_add_char(&text, 'a');
    }
}

TEST(outside_text_cannot_drive_a_terminal)
{
    static const char hostile[] = "a\033[31mb\033]0;title\ac\r\xff\xc2\x9b\xe2\x80\xae\xc3\xa9";

    assert_string_equal(text_printable(pool, hostile, strlen(hostile)),
                        "abc\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD\u00e9");
    assert_string_equal(text_excerpt(pool, "\u00e9\u00e9\u00e9\u00e9\u00e9", 8), "\u00e9\u00e9...");
}

TEST(any_bytes_become_valid_utf8)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        struct random random = random_stream(seed, 1);
        uint64_t words[8];
        random_fill(&random, words, COUNT_OF(words));

        const char *text = text_printable(pool, (const char *)words, sizeof words);
        json_t *valid = json_string(text);
        assert_non_null(valid);
        assert_null(strchr(text, '\033'));
        json_decref(valid);
    }
}

TEST(the_nearest_name_is_offered)
{
    static const char *const known[] = {"compute/cpu", "storage/disk", "memory/bandwidth", NULL};

    text_unknown(&error, "test", "storage/dsik", known);
    assert_string_equal(error.message, "unknown test 'storage/dsik'; did you mean 'storage/disk'?");
    text_unknown(&error, "test", "bandwidth", known);
    assert_contains(error.message, "did you mean 'memory/bandwidth'");
}

TEST(a_name_like_no_other_gets_the_choices_and_no_guess)
{
    static const char *const few[] = {"ssh", "slurm", "pbs", NULL};
    struct strings many = {0};

    text_unknown(&error, "back end", "k8s", few);
    assert_string_equal(error.message, "unknown back end 'k8s'; expected ssh, slurm or pbs");
    text_unknown(&error, "back end", "psb", few);
    assert_contains(error.message, "did you mean 'pbs'");

    for (int i = 100; i < 400; i++)
        strings_add(pool, &many, pool_printf(pool, "node%d", i));
    text_unknown(&error, "node", "gpu250", many.items);
    assert_string_equal(error.message, "unknown node 'gpu250'; the nearest is 'node250'");
}

TEST(words_are_quoted_for_a_shell)
{
    assert_string_equal(
        shell_join(pool, (const char *[]){"a=b", "it's", "", "$(id)", "--x=1", NULL}),
        "'a=b' 'it'\\''s' '' '$(id)' --x=1");
}

TEST(saved_files_read_like_clean_ones)
{
    write_file("windows", "\xef\xbb\xbfone\r\n\033[1mtwo\033[0m\xc2\xa0"
                          "2\rthree\x1a");
    assert_string_equal(file_read_text(pool, "windows", &error), "one\ntwo 2\nthree");
    assert_null(file_read_text(pool, "missing", &error));
    assert_string_equal(error.message, "cannot read missing: No such file or directory");
}

static void collect_line(void *context, char *line, size_t length)
{
    strings_add(pool, context, pool_strndup(pool, line, length));
}

TEST(lines_are_cut_across_pieces_and_bounded)
{
    struct strings lines = {0};
    struct line_splitter splitter = {{.pool = pool}, 4, collect_line, &lines};

    lines_feed(&splitter, "ab", 2);
    lines_feed(&splitter, "c\n\n0123456789\nz", 15);
    lines_finish(&splitter);
    assert_string_equal(strings_join(pool, &lines, "|"), "abc||0123|z");
}

TEST(binomial_tail)
{
    assert_float_equal(stats_binomial_tail(2, 3, 0.5), 0.5, 1e-6);
    assert_float_equal(stats_binomial_tail(1, 10, 0.1), 0.6513216, 1e-6);
}

RUN_UNITS(UNIT(host_lists_expand_as_slurm_does), UNIT(bad_host_lists_say_why),
          UNIT(host_lists_fold), UNIT(folding_then_expanding_gives_the_same_hosts),
          UNIT(durations_sizes_and_shares), UNIT(a_word_is_found_where_strstr_finds_it),
          UNIT(outside_text_cannot_drive_a_terminal), UNIT(any_bytes_become_valid_utf8),
          UNIT(the_nearest_name_is_offered),
          UNIT(a_name_like_no_other_gets_the_choices_and_no_guess),
          UNIT(words_are_quoted_for_a_shell), UNIT(saved_files_read_like_clean_ones),
          UNIT(lines_are_cut_across_pieces_and_bounded), UNIT(binomial_tail))
