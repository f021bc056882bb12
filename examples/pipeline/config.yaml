# run.sh keeps the state in this folder, and reads the gate from the json exporter.
stateDir: state

exporters:
  - { type: json }
  - { type: aws-wafv2 }
