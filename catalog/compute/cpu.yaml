test: compute/cpu
description: FMA throughput on every allowed core, with checked answers
command: [muster-node, bench, cpu, --seconds, "{seconds}"]
seconds: 1.5
timeout: 30s
alike: [cpu]
metrics:
  throughput:
    unit: GFLOP/s
  # The slowest core, as a share of the node's other cores of its kind.
  slowest_core:
    unit: "%"
    compare: self
    min: 75
    optional: true
