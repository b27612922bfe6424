targets:
  orders:
    url: ${ORDERS_URL}
revision: 2025-11-25
only: [ping, tools-list, probe/*]
baseline: testbed.baseline.yaml
snapshot: testbed.snapshot.tsv
