suite: quick
description: Every part once, in well under a minute
tests: [compute/cpu, memory/bandwidth, storage/disk, communication/tcp]
---
suite: burn-in
description: The same tests in long passes, each also compared with the node's first
tests: [compute/cpu, memory/bandwidth, storage/disk, communication/tcp]
duration: 1h
