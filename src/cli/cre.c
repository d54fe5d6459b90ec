/* The commands of NVIDIA's Cluster Readiness Engine, as other spellings of Muster's. */
#include "base/text.h"
#include "cli/backend_options.h"
#include "cli/commands.h"
#include "cli/cre_kubernetes.h"
#include "report/listings.h"

#include <string.h>

/* The flags of `certification run` that stand for a Certification's fields. */
static const struct spec_flag {
    const char *name;
    const char *field;
    const char *value; /* NULL for a switch */
} SPEC_FLAGS[] = {
    {"--gpus-per-node", "gpusPerNode", "N"},
    {"--enable-mnnvl", "enableMNNVL"},
    {"--enable-checkpoint", "enableCheckpoint"},
    {"--max-steps", "maxSteps", "N"},
    {"--exit-duration-mins", "exitDurationMins", "N"},
    {"--startup-stall-timeout-seconds", "startupStallTimeoutSeconds", "N"},
    {"--repeat-count", "repeatCount", "N"},
    {"--max-restarts", "maxRestarts", "N"},
};

struct spelling {
    struct testing testing;
    struct strings categories;
    const char *name;
    const char *spec_values[COUNT_OF(SPEC_FLAGS)];
    bool spec_switches[COUNT_OF(SPEC_FLAGS)];
    const char *networks;
    struct lifecycle lifecycle;
};

static void warn_of_flag(const char *name)
{
    fprintf(stderr, "warning: %s is ignored: it has a meaning only on Kubernetes\n", name);
}

static const struct option_row *run_rows(struct pool *pool, struct spelling *spelling,
                                         bool certifies)
{
    struct testing *testing = &spelling->testing;
    LIST(struct option_row) rows = {0};

    if (certifies) {
        LIST_ADD(
            pool, &rows,
            {"--cert-file", 0, "FILE", "The same as -f", .texts = &testing->choice.manifest_paths});
        LIST_ADD(pool, &rows,
                 {"--category", 0, "DOMAIN/VARIANT", "A test; may be repeated",
                  .texts = &spelling->categories});
    }
    for (size_t i = 0; certifies && i < COUNT_OF(SPEC_FLAGS); i++) {
        const struct spec_flag *flag = &SPEC_FLAGS[i];
        LIST_ADD(pool, &rows,
                 {flag->name, 0, flag->value,
                  pool_printf(pool, "With --category: its %s", flag->field),
                  flag->value ? NULL : &spelling->spec_switches[i],
                  flag->value ? &spelling->spec_values[i] : NULL});
    }
    LIST_ADD(pool, &rows, {"--name", 0, "NAME", "A name to report it by", .text = &spelling->name});
    LIST_ADD(pool, &rows,
             {"--node-list", 0, "HOSTLIST", "The same as -w",
              .texts = &testing->running.order.targets.nodes});
    LIST_ADD(pool, &rows,
             {"--network-attachments", 0, "VALUE", "Ignored: state them in the manifest",
              .text = &spelling->networks});
    LIST_ADD(pool, &rows, {.table = lifecycle_option_rows(pool, &spelling->lifecycle)});
    LIST_ADD(pool, &rows, {.table = testing_option_rows(pool, testing)});
    LIST_ADD(pool, &rows, {0});
    return rows.items;
}

static json_t *spec_of_flags(const struct spelling *spelling)
{
    json_t *spec = json_object();

    for (size_t i = 0; i < COUNT_OF(SPEC_FLAGS); i++) {
        if (spelling->spec_values[i] || spelling->spec_switches[i])
            json_object_set_new(spec, SPEC_FLAGS[i].field,
                                spelling->spec_values[i] ? json_text(spelling->spec_values[i])
                                                         : json_true());
    }
    return spec;
}

/* --category and its flags are a Certification that was never written down. */
static int write_certification(struct pool *pool, struct spelling *spelling, struct error *error)
{
    struct choice *choice = &spelling->testing.choice;
    json_t *spec = spec_of_flags(spelling);
    json_t *categories = json_array();
    bool has_flags = json_object_size(spec) > 0;

    for (size_t i = 0; i < spelling->categories.count; i++) {
        const char *name = spelling->categories.items[i];
        size_t domain = strcspn(name, "/");
        json_array_append_new(categories,
                              json_pack("{s:o, s:o}", "domain",
                                        json_text(pool_strndup(pool, name, domain)), "variant",
                                        json_text(name + domain + (name[domain] != '\0'))));
    }
    json_object_set_new(spec, "categories", categories);

    const char *text =
        json_to_line(pool, json_pack("{s:s, s:s, s:{s:s}, s:o}", "apiVersion",
                                     "nvcre.nvidia.com/v1alpha1", "kind", "Certification",
                                     "metadata", "name", "certification", "spec", spec));
    if (choice->manifest_paths.count > 0 && (spelling->categories.count > 0 || has_flags))
        return error_set(error, "give --cert-file, or --category with its flags, and not both");
    if (spelling->categories.count > 0) {
        strings_add(pool, &choice->manifest_paths, "--category");
        strings_add(pool, &choice->manifests.texts, text);
    }
    return 0;
}

/* A script that was written for CRE has one, wherever it is then pointed. */
static void drop_namespace_off_kubernetes(struct order *order)
{
    if (order->settings.namespace && !order_runs_pods(order)) {
        warn_of_flag("--namespace");
        order->settings.namespace = NULL;
    }
}

static enum exit_status run_or_render(struct invocation *invocation, const char *command,
                                      const char *action)
{
    struct pool *pool = invocation->pool;
    bool certifies = text_equal(command, "certification");
    struct spelling spelling = {testing_defaults(certifies ? "certify" : "run")};
    struct choice *choice = &spelling.testing.choice;
    struct command_line line = {
        .usage = pool_printf(pool, "muster %s %s [FILE] [OPTIONS]", command, action),
        .summary =
            pool_printf(pool, "The same as `muster %s -f FILE%s`.", certifies ? "certify" : "run",
                        text_equal(action, "render") ? " --dry-run" : ""),
        .example = pool_printf(pool, "muster %s %s manifest.yaml --via slurm", command, action),
        .options = run_rows(pool, &spelling, certifies),
        .max_operands = 1,
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    strings_add_all(pool, &choice->manifest_paths, line.operands.items);
    if (write_certification(pool, &spelling, &invocation->error) < 0)
        return EXIT_ERROR;
    if (choice->manifest_paths.count == 0) {
        error_set(&invocation->error, "name a manifest%s",
                  certifies ? " with --cert-file, or tests with --category" : "");
        return EXIT_ERROR;
    }
    if (text_equal(action, "render") && spelling.testing.running.quarantines) {
        error_set(&invocation->error, "render runs nothing, so leave out --quarantine");
        return EXIT_ERROR;
    }
    if (spelling.networks)
        fputs("warning: --network-attachments is ignored: state them in the manifest\n", stderr);
    drop_namespace_off_kubernetes(&spelling.testing.running.order);
    choice->name = spelling.name;
    spelling.testing.running.order.is_dry |= text_equal(action, "render");
    return lifecycle_carry_out(invocation, &spelling.testing, &spelling.lifecycle);
}

/* The value of "-o VALUE", "--output VALUE" or "--output=VALUE", which `*word` then moves on to. */
static const char *take_value(const char *const **word, const char *brief, const char *name)
{
    if (text_starts_with(**word, name) && (**word)[strlen(name)] == '=')
        return **word + strlen(name) + 1;
    if ((text_equal(**word, brief) || text_equal(**word, name)) && (*word)[1])
        return *++*word;
    return NULL;
}

/* A report comes from the store, whichever cluster its run was on. */
static bool skip_cluster_flag(const char *const **word)
{
    const char *flag = text_equal(**word, "-n") ? "--namespace" : **word;

    if (!take_value(word, "-n", "--namespace") && !take_value(word, "--context", "--context") &&
        !take_value(word, "--kubeconfig", "--kubeconfig"))
        return false;
    fprintf(stderr, "warning: %.*s is ignored: this command reaches no cluster\n",
            (int)strcspn(flag, "="), flag);
    return true;
}

/* Any of CRE's commands may have these flags, which Muster spells otherwise or lacks. */
static int translate_common_flags(struct invocation *invocation, const char *action)
{
    static const char *const reaching[] = {"run", "render", "info", NULL};
    static const char *const formats[] = {"json", "text", "table", NULL};
    static const char *const none[] = {NULL};
    struct strings kept = {0};

    for (const char *const *word = invocation->argv; *word; word++) {
        const char *format = take_value(&word, "-o", "--output");
        if (format && text_lookup(formats, format) < 0)
            return error_set(&invocation->error, "--output: expected json, text or table");
        if (format) {
            if (text_equal(format, "json"))
                strings_add(invocation->pool, &kept, "--json");
        } else if (text_lookup(reaching, action) >= 0 || !skip_cluster_flag(&word)) {
            strings_add(invocation->pool, &kept, text_equal(*word, "-n") ? "--namespace" : *word);
        }
    }
    invocation->argv = kept.count > 0 ? kept.items : none;
    return 0;
}

/* Takes the action off the arguments. NULL means that the command is over. */
static const char *take_action(struct invocation *invocation, struct command_line *line,
                               const char *const *actions)
{
    const char *action = *invocation->argv;

    invocation->status = EXIT_ERROR;
    if (action && text_lookup(actions, action) >= 0) {
        invocation->argv++;
        return translate_common_flags(invocation, action) < 0 ? NULL : action;
    }
    if (action && action[0] != '-')
        text_unknown(&invocation->error, "action", action, actions);
    else if (program_parse(invocation, line))
        error_set(&invocation->error, "give an action, as in: %s", line->example);
    return NULL;
}

enum exit_status command_certification(struct invocation *invocation)
{
    static const char *const actions[] = {"run", "render", "report", "list-categories", NULL};
    struct command_line line = {
        .usage = "muster certification run|render|report|list-categories ...",
        .summary =
            "CRE's spellings of `certify`, `certify --dry-run`, `report` and `catalog list`.",
        .example = "muster certification run --cert-file certification.yaml --wait --via slurm",
    };
    const char *action = take_action(invocation, &line, actions);

    if (text_equal(action, "report"))
        return command_report(invocation);
    if (text_equal(action, "list-categories"))
        return command_catalog(invocation);
    return action ? run_or_render(invocation, "certification", action) : invocation->status;
}

enum exit_status command_workloadrun(struct invocation *invocation)
{
    static const char *const actions[] = {"run", "render", "report", "status", NULL};
    struct command_line line = {
        .usage = "muster workloadrun run|render|report|status ...",
        .summary = "CRE's spellings of `run`, `run --dry-run` and `report`.",
        .example = "muster workloadrun run --wait workload.yaml --via slurm",
    };
    const char *action = take_action(invocation, &line, actions);

    if (text_equal(action, "report") || text_equal(action, "status"))
        return command_report(invocation);
    return action ? run_or_render(invocation, "workloadrun", action) : invocation->status;
}

static bool lacks_labels(void *context, const struct node *node)
{
    (void)context;
    return !node->has_whole_labels;
}

enum exit_status command_cluster(struct invocation *invocation)
{
    static const char *const actions[] = {"info", NULL};
    struct order order = {.command = "cluster"};
    bool json = false;
    const struct option_row options[] = {
        {.table = target_option_rows(invocation->pool, &order.targets)},
        {.table = backend_option_rows(invocation->pool, &order.settings)},
        {"--json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    struct command_line line = {
        .usage = "muster cluster info [OPTIONS]",
        .summary =
            "List the nodes with the labels that a manifest's nodeSelector is matched against.",
        .example = "muster cluster info -w 'n[1-8]'",
        .options = options,
    };

    if (!take_action(invocation, &line, actions) || !program_parse(invocation, &line))
        return invocation->status;

    const struct run *run =
        order_survey(invocation->pool, &order, lacks_labels, NULL, &invocation->error);
    if (!run)
        return EXIT_ERROR;
    fputs(json ? json_to_document(run->pool, listing_labels_json(run)) : listing_labels_text(run),
          stdout);
    return EXIT_PASS;
}
