#include "cli/commands.h"
#include "cli/suggest.h"

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"certify", "Run tests, diagnose what fails, and give a verdict", command_certify},
        {"diagnose", "Find the parts that make your own command fail or run slowly",
         command_diagnose},
        {"run", "Run and measure the workload of a manifest", command_run},
        {"simulate", "Rehearse a diagnosis on a model with planted faults", command_simulate},
        {"inspect", "Say what the cluster is: scheduler, nodes, hardware, topology and drift",
         command_inspect},
        {"provision", "Turn bare hosts into a working, monitored Slurm cluster", command_provision},
        {"quarantine", "Take nodes out of service, and return them once they pass",
         command_quarantine},
        {"report", "Show a run again, as text, JSON, JUnit or HTML", command_report},
        {"history", "List past runs, and what they say of nodes and parts", command_history},
        {"compare", "Show what changed between two runs", command_compare},
        {"certificate", "Say what a run covered, and for which nodes it has lapsed",
         command_certificate},
        {"catalog", "List or show the tests and suites", command_catalog},
        {"parse", "Summarise a log, a report or a scheduler's listing", command_parse},
        {"serve", "Keep watch, run suites on a schedule, and serve the dashboard", command_serve},
        {"import", "Read ReFrame's reports into the store", command_import},
        {"export", "Send results to Elasticsearch", command_export},
        {"relay", "Carry collectd's and the agent's metrics from RabbitMQ to InfluxDB",
         command_relay},
        {"setup", "Install, check or remove Muster's controller on Kubernetes", command_setup},
        {"controller", "Reconcile CRE's resources on Kubernetes", command_controller},
        {"certification", "CRE's spelling of certify", command_certification},
        {"workloadrun", "CRE's spelling of run", command_workloadrun},
        {"cluster", "List the nodes with their labels, as CRE's `cluster info` does",
         command_cluster},
        {0},
    };
    static const struct signpost signposts[] = {
        {"check", "muster-node check"},     {"agent", "muster-node agent"},
        {"bench", "muster-node bench"},     {"facts", "muster-node facts"},
        {"drain", "muster quarantine add"}, {"release", "muster quarantine release"},
        {"status", "muster report"},        {0},
    };
    static const struct program program = {
        .name = "muster",
        .summary = "Tells whether a cluster is fit for work and, if not, which part is at fault.",
        .example = "muster certify -w 'n[001-128]'",
        .commands = commands,
        .files = " ~/.local/state/muster/muster.db The store: every run, with its evidence\n"
                 " /etc/muster/catalog The site's tests, suites and thresholds\n"
                 " ~/.config/muster/catalog The user's own\n"
                 " /etc/muster/elasticsearch.yaml If it is there, where each run is exported",
        .environment = " MUSTER_STATE The store's directory, unless --state is given\n"
                       " MUSTER_CATALOG More files or directories of tests, parted by colons\n"
                       " NO_COLOR Turns colour off",
        .partner = "muster-node",
        .signposts = signposts,
        .suggest = suggest_from_catalog,
    };

    (void)argc;
    return program_main(&program, argv);
}
