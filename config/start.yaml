# For `npm start`: the built-in defaults, which write files and touch no firewall.
# Naming this file keeps /etc/crawlgate/config.yaml from being read.
