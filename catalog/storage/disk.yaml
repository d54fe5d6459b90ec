test: storage/disk
description: Direct I/O throughput and fsync latency on local storage, with the data read back
command: [muster-node, bench, disk, --seconds, "{seconds}"]
seconds: 2
timeout: 2m
alike: [disk]
# Sound drives differ more than other parts do, with their fill and wear.
metrics:
  write:
    unit: MB/s
    tolerance: 20%
  read:
    unit: MB/s
    tolerance: 15%
  fsync_latency:
    unit: ms
    better: lower
    tolerance: 100%
