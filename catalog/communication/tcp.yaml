test: communication/tcp
description: TCP bandwidth each way and latency between pairs; then every path, all at once
command: [muster-node, bench, tcp, --seconds, "{seconds}"]
nodes: 2
largest_group: 1024
seconds: 1.5
timeout: 90s
alike: [cpu, network]
metrics:
  bandwidth:
    unit: Mbit/s
  # Wake-up time is most of a TCP round trip, and it moves with the CPU's sleep states.
  latency:
    unit: us
    better: lower
    tolerance: 100%
