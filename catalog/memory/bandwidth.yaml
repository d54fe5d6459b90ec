test: memory/bandwidth
description: A pattern test, then a threaded triad well beyond the caches
command: [muster-node, bench, memory, --seconds, "{seconds}"]
seconds: 1.5
timeout: 2m
alike: [cpu, memory]
metrics:
  bandwidth:
    unit: GB/s
