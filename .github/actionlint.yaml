# The labels that examples/workflows/fleet.yml gives its Macs.
self-hosted-runner:
  labels: [m1-ultra, m4-max]
