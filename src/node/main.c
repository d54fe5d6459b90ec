/* muster-node: the part of Muster that runs on every node. */
#include "node/commands/commands.h"

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"facts", "Describe this machine", command_facts},
        {"check", "Look for faults, without loading the machine", command_check},
        {"bench", "Measure the CPU, memory, disk, network or GPUs", command_bench},
        {"load", "Run a command while the machine is loaded", command_load},
        {"agent", "Serve or push the machine's metrics", command_agent},
        {"reframe", "Run one of ReFrame's checks for `muster`", command_reframe},
        {"session", "Run commands for `muster`", command_session},
        {"rank", "Keep one node's share of a workload for `muster`", command_rank},
        {0},
    };
    static const struct program program = {
        .name = "muster-node",
        .summary = "Inspect and measure one node.",
        .example = "muster-node check",
        .commands = commands,
        .files = " /etc/muster/health.conf Expectations and waivers for the health checks\n"
                 " /etc/muster/agent.env The options of the unit muster-agent",
        .environment = " MUSTER_SCRATCH Where the disk benchmark writes",
        .partner = "muster",
    };

    (void)argc;
    return program_main(&program, argv);
}
