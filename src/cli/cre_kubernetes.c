#include "cli/cre_kubernetes.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/controller_options.h"
#include "service/controller/kinds.h"
#include "service/setup/objects.h"
#include "service/setup/submission.h"

#include <string.h>

#define MADE_OF_FLAGS "--category"

/* Any other flag shapes the run in a way that a resource cannot. */
static const char *const FLAGS_FOR_THE_CONTROLLER =
    "--cert-file --file -f --category --gpus-per-node --enable-mnnvl --enable-checkpoint "
    "--max-steps --exit-duration-mins --startup-stall-timeout-seconds --repeat-count "
    "--max-restarts --nodes-per-job --name --via --kubeconfig --context --namespace --wait --setup "
    "--cleanup --image --controller-pull-secret --image-pull-secret --image-pull-secret-file "
    "--workload-registry --workload-registry-username --workload-registry-password --timeout "
    "--queue-wait --quarantine --format --json --results-file --junit-file --quiet -q "
    "--storage-class";
static const char *const FLAGS_FOR_SETUP = "--catalog --health-config --node-image --topology-key";

struct errand {
    struct invocation *invocation;
    struct testing *testing;
    struct lifecycle *lifecycle;
    struct visit visit;
    struct submission submission;
    bool has_installed;
};

const struct option_row *lifecycle_option_rows(struct pool *pool, struct lifecycle *lifecycle)
{
    struct blueprint *blueprint = &lifecycle->blueprint;
    struct pull_secret *secret = &lifecycle->pull_secret;
    const struct option_row rows[] = {
        {"--wait", 0, NULL, "Wait for the controller's verdict; without one, Muster always waits",
         .flag = &lifecycle->waits},
        {"--setup", 0, NULL, "Kubernetes: install the controller if it is not there",
         .flag = &lifecycle->sets_up},
        {"--cleanup", 0, NULL, "Wait, and then remove the resource and what --setup installed",
         .flag = &lifecycle->cleans_up},
        {"--image", 0, "IMAGE", "With --setup: the controller's", .text = &blueprint->image},
        {"--controller-pull-secret", 0, "KEY", "With --setup: the password for that image",
         .text = &blueprint->pull_secret.password},
        {"--storage-class", 0, "NAME", "With --setup: that of the store's volume",
         .text = &blueprint->storage_class},
        {.table = pull_secret_option_rows(pool, secret)},
        {"--workload-registry", 0, "HOST", "That it is for (default: nvcr.io)",
         .text = &secret->registry},
        {"--workload-registry-username", 0, "NAME", "That goes with it (default: $oauthtoken)",
         .text = &secret->user},
        {"--workload-registry-password", 0, "KEY", "The same as --image-pull-secret",
         .text = &secret->password},
        {0},
    };

    return pool_copy(pool, rows, COUNT_OF(rows), sizeof *rows);
}

/* The first of the command line's flags that is in the list, or with `is_in` false is not. */
static const char *find_flag(const struct invocation *invocation, const char *list, bool is_in)
{
    struct strings listed = strings_split(invocation->pool, list, " ");

    for (const char *const *word = invocation->argv; *word; word++) {
        const char *name = pool_strndup(invocation->pool, *word, strcspn(*word, "="));
        if (name[0] == '-' && name[1] && (strings_find(&listed, name) != NO_INDEX) == is_in)
            return name;
    }
    return NULL;
}

static void warn_of_unused(const struct invocation *invocation, const char *list, const char *why)
{
    struct strings flags = strings_split(invocation->pool, list, " ");

    for (size_t i = 0; i < flags.count; i++) {
        if (find_flag(invocation, flags.items[i], true))
            fprintf(stderr, "warning: %s is ignored: %s\n", flags.items[i], why);
    }
}

static void say_nothing(const char *line)
{
    (void)line;
}

static int begin_visit(struct errand *errand)
{
    const struct settings *settings = &errand->testing->running.order.settings;
    struct kube_access access = {settings->kubeconfig, settings->context, settings->namespace};

    errand->visit.pool = errand->invocation->pool;
    errand->visit.announce = errand->testing->running.quiet ? say_nothing : print_activity;
    return visit_begin(&errand->visit, &access, &errand->invocation->error);
}

/* The run has an event loop of its own, so there is one visit before it and another after. */
static enum exit_status run_from_here(struct errand *errand)
{
    struct invocation *invocation = errand->invocation;
    const struct pull_secret *password = &errand->lifecycle->pull_secret;
    struct visit *visit = &errand->visit;
    json_t *secret = NULL;

    if (password->password) {
        secret =
            submission_add_secret(visit, password, kube_namespace(visit->kube), &invocation->error);
        if (!secret)
            return EXIT_ERROR;
        errand->testing->running.order.settings.pod_overlay =
            json_to_line(visit->pool, json_pack("{s:{s:[{s:s}]}}", "spec", "imagePullSecrets",
                                                "name", kube_text(secret, "metadata.name")));
    }
    visit_end(visit);

    enum exit_status status = testing_carry_out(invocation, errand->testing);
    struct error problem = invocation->error;
    if (secret &&
        (begin_visit(errand) < 0 || object_delete(visit->kube, secret, &invocation->error) < 0))
        fprintf(stderr, "warning: %s is left: %s\n", object_title(visit->pool, secret),
                invocation->error.message);
    invocation->error = problem;
    json_decref(secret);
    return status;
}

static int read_objects(struct errand *errand, struct error *error)
{
    const struct choice *choice = &errand->testing->choice;
    struct pool *pool = errand->visit.pool;
    json_t *objects = errand->submission.objects;

    for (size_t i = 0; i < choice->manifest_paths.count; i++) {
        const char *path = choice->manifest_paths.items[i];
        const char *text = i < choice->manifests.texts.count ? choice->manifests.texts.items[i]
                                                             : file_read_text(pool, path, error);
        if (!text || objects_read(pool, path, text, objects, error) < 0)
            return -1;
        if (text_equal(path, MADE_OF_FLAGS))
            submission_finish_made_resource(pool, &errand->submission);
    }
    if (choice->nodes_per_job == 0)
        return 0;

    json_t *certification = objects_find(objects, CRE_KINDS[CRE_CERTIFICATION].name, NULL);
    if (!certification)
        return error_set(error, "--nodes-per-job: the controller goes by the manifest's numNodes");
    return json_object_set_new(object_map(certification, "spec"), "nodesPerJob",
                               json_count(choice->nodes_per_job));
}

static int set_up(struct errand *errand, const char *namespace, struct error *error)
{
    const struct testing *testing = errand->testing;
    struct blueprint *blueprint = &errand->lifecycle->blueprint;
    struct visit *visit = &errand->visit;
    struct checkup checkup;

    blueprint->controller = (struct controller_settings){
        .catalogs = testing->choice.catalogs,
        .health_config = testing->choice.health_config,
        .node_image = testing->running.order.settings.node_image,
        .topology_key = testing->running.order.settings.topology_key,
    };
    strings_add(visit->pool, &blueprint->run_namespaces, namespace);

    if (installation_provide(visit, blueprint, &errand->has_installed, &checkup, error) < 0)
        return -1;
    errand->submission.group = blueprint->controller.group;
    if (checkup.is_ready)
        return 0;
    fputs(checkup_text(visit->pool, &checkup), stderr);
    return error_set(error, "the controller did not become ready");
}

static int submit(struct errand *errand, struct error *error)
{
    const struct running *running = &errand->testing->running;
    struct submission *submission = &errand->submission;

    submission->name = errand->testing->choice.name;
    submission->namespace = running->order.settings.namespace;
    submission->timeout = running->order.settings.timeout;
    submission->quarantine = running->quarantines ? "true" : NULL;
    submission->pull_secret = errand->lifecycle->pull_secret;
    if (find_flag(errand->invocation, "--queue-wait", true))
        submission->queue_wait = running->order.settings.queue_wait;
    if (output_check(&errand->testing->running.output, error) < 0 ||
        read_objects(errand, error) < 0)
        return -1;

    const char *namespace = submission_prepare(&errand->visit, submission, error);
    if (!namespace || (!submission->group && set_up(errand, namespace, error) < 0))
        return -1;
    return submission_create(&errand->visit, submission, error);
}

static int copy_report(const struct errand *errand, const char *key, const char *path,
                       struct error *error)
{
    const char *text = submission_report(&errand->visit, errand->submission.resource, key, error);

    if (!text)
        return -1;
    if (path)
        return output_write_file(path, text, error);
    fputs(text_printable(errand->visit.pool, text, strlen(text)), stdout);
    return 0;
}

static enum exit_status print_verdict(const struct errand *errand, struct error *error)
{
    static const enum exit_status statuses[] = {[VERDICT_PASS] = EXIT_PASS,
                                                [VERDICT_FAIL] = EXIT_FAIL,
                                                [VERDICT_INCOMPLETE] = EXIT_INCOMPLETE};
    const struct output_options *output = &errand->testing->running.output;
    const json_t *status = kube_field(errand->submission.resource, "status");
    const json_t *rulings = kube_field(status, "quarantine");
    const char *name = json_get_text(status, "verdict");
    int verdict = name ? text_lookup(VERDICT_NAMES, name) : -1;
    const char *key = text_equal(output->format, "json") ? CRE_REPORT_JSON : CRE_REPORT_JUNIT;

    if (verdict < 0) {
        error_set(error, "%s: %s", json_get_text(status, "reason"),
                  json_get_text(status, "message"));
        return EXIT_ERROR;
    }
    if (copy_report(errand, text_equal(output->format, "text") ? CRE_REPORT_TEXT : key, NULL,
                    error) < 0 ||
        (output->json_file && copy_report(errand, CRE_REPORT_JSON, output->json_file, error) < 0) ||
        (output->junit_file &&
         copy_report(errand, CRE_REPORT_JUNIT, output->junit_file, error) < 0))
        return EXIT_ERROR;
    for (size_t i = 0; i < json_array_size(rulings); i++) {
        const json_t *ruling = json_array_get(rulings, i);
        print_activity(pool_printf(errand->visit.pool, "%s: %s: %s", json_get_text(ruling, "node"),
                                   json_get_text(ruling, "ruling"),
                                   json_get_text(ruling, "detail")));
    }
    return statuses[verdict];
}

/* With a new loop, so that one Ctrl-C does not cut the clearing up short. */
static void clean_up(struct errand *errand)
{
    struct error *error = &errand->invocation->error;
    struct error earlier = *error;
    struct removal removal = {0};
    struct visit *visit = &errand->visit;

    visit_end(visit);
    if (begin_visit(errand) < 0 ||
        (errand->submission.resource && submission_delete(visit, &errand->submission, error) < 0) ||
        (errand->has_installed && installation_remove(visit, &removal, error) < 0))
        print_activity(pool_printf(visit->pool, "warning: --cleanup: %s", error->message));
    else if (errand->has_installed)
        visit->announce("removed the controller");
    *error = earlier;
}

static enum exit_status run_by_controller(struct errand *errand)
{
    const struct output_options *output = &errand->testing->running.output;
    const struct lifecycle *lifecycle = errand->lifecycle;
    struct error *error = &errand->invocation->error;
    bool waits = lifecycle->waits || lifecycle->cleans_up || output->json || output->format ||
                 output->json_file || output->junit_file;
    enum exit_status status = submit(errand, error) < 0 ? EXIT_ERROR : EXIT_PASS;

    if (status == EXIT_PASS && waits)
        status = submission_follow(&errand->visit, &errand->submission, error) < 0
                     ? EXIT_ERROR
                     : print_verdict(errand, error);
    if (loop_interrupted(errand->visit.loop))
        status = EXIT_INTERRUPTED;
    if (lifecycle->cleans_up)
        clean_up(errand);
    else if (errand->submission.resource && (!waits || status == EXIT_INTERRUPTED))
        print_activity("it goes on in the cluster, with no verdict yet; see `kubectl get muster`");
    return status;
}

static enum exit_status run_on_kubernetes(struct errand *errand)
{
    struct invocation *invocation = errand->invocation;
    struct error *error = &invocation->error;
    bool sets_up = errand->lifecycle->sets_up;

    if (begin_visit(errand) < 0 ||
        submission_find_group(&errand->visit, &errand->submission.group, error) < 0)
        return EXIT_ERROR;

    bool installs = sets_up && !errand->submission.group;
    const char *allowed = pool_printf(invocation->pool, "%s %s", FLAGS_FOR_THE_CONTROLLER,
                                      installs ? FLAGS_FOR_SETUP : "");
    const char *misfit = find_flag(invocation, allowed, false);
    if (!installs)
        warn_of_unused(invocation, "--image --controller-pull-secret --storage-class",
                       "it is for a controller that --setup installs");
    if (misfit && sets_up) {
        error_set(error,
                  "%.60s cannot be passed to the controller; leave out --setup to run from here",
                  misfit);
        return EXIT_ERROR;
    }
    if (misfit && errand->submission.group)
        visit_announce(&errand->visit,
                       "running from here: %.60s cannot be passed to the controller", misfit);
    return installs || (errand->submission.group && !misfit) ? run_by_controller(errand)
                                                             : run_from_here(errand);
}

enum exit_status lifecycle_carry_out(struct invocation *invocation, struct testing *testing,
                                     struct lifecycle *lifecycle)
{
    struct errand errand = {invocation, testing, lifecycle};
    struct order *order = &testing->running.order;
    struct pull_secret *own = &lifecycle->blueprint.pull_secret;
    bool means_kubernetes =
        lifecycle->sets_up || lifecycle->pull_secret.password || lifecycle->pull_secret.file;

    if (means_kubernetes && !order->settings.via && !order->resume &&
        !targets_name_nodes(&order->targets))
        order->settings.via = "kubernetes";
    if (!order_runs_pods(order)) {
        warn_of_unused(
            invocation,
            "--image-pull-secret --image-pull-secret-file --controller-pull-secret --image "
            "--storage-class --workload-registry --workload-registry-username "
            "--workload-registry-password",
            "it has a meaning only on Kubernetes");
        pull_secret_conceal(&lifecycle->pull_secret);
        pull_secret_conceal(own);
        return testing_carry_out(invocation, testing);
    }
    if (pull_secret_settle(invocation->pool, &lifecycle->pull_secret, &invocation->error) < 0 ||
        (own->password && pull_secret_settle(invocation->pool, own, &invocation->error) < 0))
        return EXIT_ERROR;
    if (order->is_dry && !testing->running.quarantines)
        return testing_carry_out(invocation, testing);

    errand.submission.objects = json_array();
    enum exit_status status = run_on_kubernetes(&errand);
    visit_end(&errand.visit);
    json_decref(errand.submission.objects);
    json_decref(errand.submission.resource);
    return status;
}
