#include "formats/clues.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum {
    LONGEST_EXAMINED = 1024,
    LONGEST_KEPT = 300,
    LONGEST_NAME = 256,
    MOST_MATCHES = 1000, /* past this, a flood says nothing new */
};

#define HOST "(?<host>[\\w.-]++)"
/* NCCL starts a message with HOST:PID:TID [GPU]. */
#define NCCL_SPEAKER "(?<![\\w.-])" HOST ":\\d+:\\d+ \\[(?<gpu>\\d+)\\] "
#define NCCL_HOST "(?<![\\w.-])" HOST ":\\d+:\\d+ \\["

/* Every line is searched for these few words, and only a line that has one meets any pattern. */
enum sign {
    SIGN_NCCL,
    SIGN_ERROR,
    SIGN_FAIL,
    SIGN_NODE,
    SIGN_HOST,
    SIGN_SIGNAL,
    SIGN_COUNT,
};

static const char *const SIGNS[SIGN_COUNT] = {"NCCL WARN", "rror", "fail",
                                              "node",      "host", "signal"};

/* A failed transfer could be the fault of either end, so this rule does not end the search. */
enum {
    RULE_OF_OWN_ADAPTER = 0
};

/* Otherwise, the first rule that matches does. */
static const struct rule {
    enum sign sign;
    const char *pattern; /* without a `host`, it points at the node that printed the line */
} RULES[] = {
    [RULE_OF_OWN_ADAPTER] = {SIGN_NCCL, NCCL_HOST ".* hca (?<nic>\\w+)"},
    {SIGN_NCCL, "NCCL WARN .*(?: peer|onnect to) " HOST "<"},
    {SIGN_NCCL, NCCL_HOST ".*NET/IB ?: (?<nic>[a-z]\\w*\\d):\\d"},
    {SIGN_NCCL, NCCL_SPEAKER ".*NCCL WARN .*(?:Cuda failure|CUDA|ECC|NVLink)"},
    {SIGN_NCCL, NCCL_HOST "(?!.*(?: peer|remote| hca ))"},
    {SIGN_FAIL, "(?<![\\w.-])" HOST ": Test (?:NCCL|CUDA) failure(?!.*remote)"},

    {SIGN_SIGNAL, " on node " HOST " exited on signal"},
    {SIGN_SIGNAL, "\\[" HOST ":\\d+\\] \\*\\*\\* Process received signal"},
    {SIGN_NODE, "Remote daemon: .* on node " HOST},
    {SIGN_HOST, "^\\s*(?:Remote|Peer) host(?:name)?: +" HOST},
    {SIGN_FAIL, "connect\\(\\) to " HOST " failed"},
    {SIGN_HOST, "ssh: connect to host " HOST " port"},
    {SIGN_HOST, "muster-mpi: wrong answer on host " HOST},

    /* Slurm terminates the other tasks itself. */
    {SIGN_ERROR, "srun: error: " HOST ": tasks? [\\d,-]+: (?!Terminated)"},
    {SIGN_ERROR, "srun: error: Node failure on " HOST},

    /* Gloo, torchrun's report of a failed rank, and Megatron's two checks for NaN. */
    {SIGN_ERROR, "(?:(?:closed|reset) by peer|Read error) \\[" HOST "\\]"},
    {SIGN_HOST, "^\\s*host {2,}: " HOST},
    {SIGN_NODE, "found NaN .*Device: (?<gpu>\\d+), node: " HOST},
    {SIGN_NODE, "Rank \\d+, node " HOST ", device (?<gpu>\\d+), iteration"},

    {SIGN_ERROR, "(?:CUDA|ECC|NVLink) error.*\\b(?:GPU |device |cuda:)(?<gpu>\\d+)"},
    {SIGN_ERROR, "(?:CUDA|ECC|NVLink) error"},
};

/* Either may have the domain that the other lacks. */
static bool is_same_host(const char *name, const char *other)
{
    size_t length = strlen(name) < strlen(other) ? strlen(name) : strlen(other);

    return strncasecmp(name, other, length) == 0 && (name[length] == '\0' || name[length] == '.') &&
           (other[length] == '\0' || other[length] == '.');
}

/* By its name; or else by an address or host name in its facts, unless others have that too. */
static size_t find_node(const struct clue_reader *reader, const char *host)
{
    char quoted[LONGEST_NAME + 2];
    size_t found = NO_INDEX;
    size_t count = 0;

    snprintf(quoted, sizeof quoted, "\"%s\"", host);
    for (size_t i = 0; i < reader->group->count; i++) {
        const struct node *node = &reader->nodes->items[reader->group->items[i]];
        if (is_same_host(node->name, host))
            return reader->group->items[i];
        if (text_equal(node->address, host) || (node->facts && strstr(node->facts, quoted))) {
            found = reader->group->items[i];
            count++;
        }
    }
    return count == 1 ? found : NO_INDEX;
}

static void add(struct clue_reader *reader, const char *host, const char *device,
                const struct log_line *line)
{
    struct pool *pool = reader->pool;
    size_t node = host && reader->nodes ? find_node(reader, host) : line->node;

    reader->matches++;
    if ((reader->nodes && node == NO_INDEX) || reader->mentions.count == MOST_CLUES)
        return;
    for (size_t i = 0; i < reader->mentions.count; i++) {
        const struct mention *earlier = &reader->mentions.items[i];
        bool same_place = reader->nodes ? earlier->node == node : text_equal(earlier->host, host);
        if (same_place && (!device || text_equal(earlier->device, device)))
            return;
    }
    LIST_ADD(pool, &reader->mentions,
             {pool_strdup(pool, host), node, pool_strdup(pool, device),
              text_excerpt(pool, log_skip_blanks(line->text), LONGEST_KEPT)});
}

static bool apply(struct clue_reader *reader, size_t rule, const struct log_line *line)
{
    char host[LONGEST_NAME];
    char device[64] = "gpu";
    struct error ignored;

    if (!reader->patterns)
        reader->patterns = POOL_ARRAY(reader->pool, struct pattern *, COUNT_OF(RULES));
    if (!reader->patterns[rule])
        reader->patterns[rule] = pattern_create(RULES[rule].pattern, &ignored);

    /* The tag that hides the start of a line may also be the host. */
    struct pattern *pattern = reader->patterns[rule];
    const char *text = RULES[rule].pattern[0] == '^' ? line->body : line->text;
    if (!pattern ||
        pattern_match(pattern, text, strnlen(text, LONGEST_EXAMINED)) != PATTERN_MATCHED)
        return false;

    bool has_host = pattern_capture(pattern, "host", host, sizeof host);
    bool has_device = pattern_capture(pattern, "gpu", device + 3, sizeof device - 3) ||
                      pattern_capture(pattern, "nic", device, sizeof device);
    add(reader, has_host ? host : NULL, has_device ? device : NULL, line);
    return true;
}

static bool has_enough(const struct clue_reader *reader)
{
    return reader->matches >= MOST_MATCHES || reader->mentions.count == MOST_CLUES;
}

void clues_read(struct clue_reader *reader, const struct log_line *line)
{
    bool has_sign[SIGN_COUNT];
    bool has_any = false;

    /* Each sign has one of these letters, and a row of figures seldom has. */
    if (has_enough(reader) || !strpbrk(line->text, "Nhinr") || text_find(line->text, "NCCL INFO"))
        return;
    for (enum sign sign = 0; sign < SIGN_COUNT; sign++) {
        has_sign[sign] = text_find(line->text, SIGNS[sign]);
        has_any |= has_sign[sign];
    }
    for (size_t rule = 0; has_any && rule < COUNT_OF(RULES); rule++) {
        if (has_sign[RULES[rule].sign] && apply(reader, rule, line) && rule != RULE_OF_OWN_ADAPTER)
            return;
    }
}

void clues_close(struct clue_reader *reader)
{
    for (size_t rule = 0; reader->patterns && rule < COUNT_OF(RULES); rule++)
        pattern_destroy(reader->patterns[rule]);
}
