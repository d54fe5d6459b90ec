#include "support.h"

#include "base/random.h"
#include "catalog/catalog.h"
#include "formats/hostfile.h"
#include "formats/output.h"
#include "formats/scontrol.h"
#include "formats/topology_conf.h"
#include "formats/wire.h"
#include "formats/yaml.h"

#include <math.h>
#include <string.h>

static const char TOPOLOGY[] =
    "[me@head ~]$ cat topology.conf\n"
    "switchname = s1 nodes=\"a[1-2]\" # two\n"
    "SwitchName=s2 Level=0 LinkSpeed=1 Nodes=a2,\\\n  b[1-3].example.org\n"
    "SwitchName=top Nodes=a[1-2],b[1-3] Switches=s[1-2]\n";
static const char NODES[] =
    "NodeName=a OS=Linux 6.1 #1 SMP NodeAddr=10.0.0.1 State=IDLE Partitions=p,q NextState=DOWN\n"
    "NodeName=b State=IDLE+DRAIN Partitions=p Reason=fan State=bad [root@2026-01-01T00:00:00] "
    "Comment=x\n"
    "NodeName=c State=MIXED\nNodeName=d State=IDLE*\nNodeName=e State=IDLE+MAINTENANCE+RESERVED\n"
    "NodeName=f State=IDLE+PLANNED\nNodeName=g State=SOMETHING_NEW\n";
static const char TEST_FILE[] = "test: site/x\ncommand: [x, {seconds}]\nnodes: 2\n"
                                "metrics:\n  rate: &m {pattern: 'rate (\\S+)', unit: MB/s}\n"
                                "  other: {<<: *m, pattern: 'other (\\S+)', optional: true}\n";

static const char *yaml_problem(const char *text)
{
    return yaml_read(pool, "f", text, &(struct yaml_values){0}, &error) < 0 ? error.message : "";
}

TEST(yaml_slips_name_their_line)
{
    assert_string_equal(yaml_problem("a: 1\nb: 2\na: 3\n"), "f:3: the key 'a' is given twice");
    assert_string_equal(yaml_problem("a:\n\tb: 1\n"),
                        "f:2: YAML is indented with spaces, not tabs");
    assert_contains(yaml_problem("a: 1\nb: [1,\nc: 2\n"), "from line 2");
    assert_contains(yaml_problem("a: &one 1\nb: *on\n"),
                    "f:2: unknown anchor 'on'; did you mean 'one'?");
    assert_contains(yaml_problem("a: 1\nb: caf\xe9\n"), "f:2:");
}

TEST(yaml_is_bounded)
{
    struct buffer bomb = {.pool = pool};
    struct buffer deep = {.pool = pool};

    buffer_add(&bomb, "k0: &k0 [x, x]\n");
    for (int i = 1; i < 60; i++)
        buffer_printf(&bomb, "k%d: &k%d [*k%d, *k%d]\n", i, i, i - 1, i - 1);
    for (int i = 0; i < 500; i++)
        buffer_add(&deep, "[");
    assert_contains(yaml_problem(bomb.data), "expands to more than");
    assert_contains(yaml_problem(deep.data), "nested more than");
}

TEST(topology_as_people_write_it)
{
    struct topology topology = {0};

    assert_int_equal(topology_conf_read(pool, "t", pool_strdup(pool, TOPOLOGY), &topology, &error),
                     0);
    assert_int_equal(topology.leaves.count, 2);
    assert_int_equal(topology.hosts.names.count, 5);
    assert_string_equal(topology_leaf_of(&topology, "a2"), "s1");
    assert_string_equal(topology_leaf_of(&topology, "a1.example.org"), "s1");
    assert_string_equal(topology_leaf_of(&topology, "b3"), "s2");
    assert_null(topology_leaf_of(&topology, "b"));
    assert_string_equal(topology_parent_of(&topology, "s2"), "top");
    assert_string_equal(strings_join(pool, &topology.on_several_leaves, ","), "a2");

    assert_int_equal(topology_conf_read(pool, "t", pool_strdup(pool, "\nSwitchName=s Node=a\n"),
                                        &topology, &error),
                     -1);
    assert_string_equal(error.message, "t:2: unknown key 'Node'; did you mean 'Nodes'?");
    assert_int_equal(
        topology_conf_read(pool, "t", pool_strdup(pool, "SwitchName= Nodes=a"), &topology, &error),
        -1);
    assert_int_equal(
        topology_conf_read(pool, "t", pool_strdup(pool, "SwitchName=lost"), &topology, &error), -1);
}

TEST(host_files_of_mpi)
{
    struct strings hosts = {0};
    char *text = pool_strdup(pool, "# rack 1\na[1-2] slots=8 max_slots=8\nb:4\n\nc d,e # spare");

    assert_int_equal(hostfile_read(pool, "h", text, &hosts, &error), 0);
    assert_string_equal(strings_join(pool, &hosts, " "), "a1 a2 b c d e");
}

TEST(slurm_states_and_limits)
{
    static const enum slurm_availability expected[] = {
        SLURM_IDLE, SLURM_DOWN, SLURM_BUSY, SLURM_DOWN, SLURM_RESERVED, SLURM_IDLE, SLURM_DOWN};
    struct slurm_listing listing = {0};

    scontrol_read_nodes(pool, pool_strdup(pool, NODES), &listing);
    assert_int_equal(listing.nodes.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(listing.nodes.items[i].availability, expected[i]);
    assert_string_equal(listing.nodes.items[0].address, "10.0.0.1");
    assert_string_equal(listing.nodes.items[1].reason, "fan State=bad");

    scontrol_read_partitions(
        pool,
        pool_strdup(pool, "PartitionName=p Default=YES MaxTime=1-02:00:00 State=UP\n"
                          "PartitionName=q Default=NO MaxTime=UNLIMITED State=DOWN\n"),
        &listing);
    assert_true(listing.partitions.items[0].max_seconds == 93600 &&
                listing.partitions.items[0].is_default);
    assert_true(isinf(listing.partitions.items[1].max_seconds) &&
                !listing.partitions.items[1].is_up);
}

static struct trial read_output(const char *text)
{
    struct catalog catalog = {.pool = pool};
    struct strings lines = strings_split(pool, text, "\n");
    struct indexes nodes = {0};

    assert_int_equal(catalog_add_text(&catalog, "f", TEST_FILE, &error), 0);
    indexes_add(pool, &nodes, 4);
    indexes_add(pool, &nodes, 9);

    struct trial trial = trial_planned(PURPOSE_SCREEN, nodes);
    struct output_reader *reader = output_reader_create(pool, catalog.tests.items[0], &error);
    for (size_t i = 0; i < lines.count; i++)
        output_read_line(reader, &trial, 4, pool_strdup(pool, lines.items[i]),
                         strlen(lines.items[i]));
    output_reader_destroy(reader);
    return trial;
}

TEST(figures_by_pattern)
{
    struct trial trial = read_output("rate n/a\n\033[1mrate\033[0m 1,234.5.\r\nrate 7\nother 2,5");

    assert_int_equal(trial.measurements.count, 2);
    assert_true(trial.measurements.items[0].value == 1234.5);
    assert_true(trial.measurements.items[1].value == 2.5);
    assert_true(read_output("rate 0,500").measurements.items[0].value == 0.5);
    assert_int_equal(read_output("rate nan\nrate inf").measurements.count, 0);
}

TEST(measurement_lines)
{
    struct trial trial =
        read_output("{\"metric\": \"rate\", \"value\": 3, \"peer\": 1, \"device\": \"gpu2\"}\n"
                    "{\"metric\": \"unknown\", \"value\": 3}\n{broken\n"
                    "{\"cannot_run\": \"no\"}\n{\"wrong\": \"bit 3\"}\n{\"absent\": \"no\"}");

    assert_int_equal(trial.measurements.count, 1);
    assert_int_equal(trial.measurements.items[0].peer, 9);
    assert_string_equal(trial.measurements.items[0].device, "gpu2");
    assert_int_equal(trial.outcome, OUTCOME_WRONG);
    assert_string_equal(trial.message, "bit 3");
}

TEST(any_bytes_cross_the_wire)
{
    uint64_t words[8];
    struct random random = random_stream(1, 1);

    random_fill(&random, words, COUNT_OF(words));
    for (size_t length = 0; length <= sizeof words; length++) {
        struct buffer decoded = {.pool = pool};
        json_t *encoded = wire_encode(words, length);
        wire_decode(encoded, &decoded);
        json_decref(encoded);
        assert_int_equal(decoded.length, length);
        assert_memory_equal(decoded.data, words, length);
    }
}

static char *mutate(const char *text, struct random *random)
{
    static const char tricky[] = "[]{}=,:-*&\"'\\\n #0";
    char *copy = pool_strdup(pool, text);
    size_t length = strlen(copy);

    for (size_t left = 1 + random_below(random, 6); left > 0; left--)
        copy[random_below(random, length)] = tricky[random_below(random, sizeof tricky)];
    return copy;
}

/* The sanitizers watch for the rest. */
TEST(damaged_input_is_read_or_refused_with_its_line)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        struct random random = random_stream(seed, 2);
        struct slurm_listing listing = {0};

        if (topology_conf_read(pool, "file", mutate(TOPOLOGY, &random), &(struct topology){0},
                               &error) < 0)
            assert_contains(error.message, "file:");
        if (catalog_add_text(&(struct catalog){.pool = pool}, "file", mutate(TEST_FILE, &random),
                             &error) < 0)
            assert_contains(error.message, "file:");
        scontrol_read_nodes(pool, mutate(NODES, &random), &listing);
        assert_in_range(listing.nodes.count, 0, 7);
    }
}

RUN_UNITS(UNIT(yaml_slips_name_their_line), UNIT(yaml_is_bounded),
          UNIT(topology_as_people_write_it), UNIT(host_files_of_mpi), UNIT(slurm_states_and_limits),
          UNIT(figures_by_pattern), UNIT(measurement_lines), UNIT(any_bytes_cross_the_wire),
          UNIT(damaged_input_is_read_or_refused_with_its_line))
