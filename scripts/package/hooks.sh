# What the .deb and the .rpm do around installing and removing. Neither ever deletes the state or the included file.

running() { [ -d /run/systemd/system ]; }

# $1: fresh or upgrade
before_install() {
  # Node may have come from anywhere, so the package cannot depend on a package of it.
  PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20019 ? 1 : 0)' 2>/dev/null; then
    echo "crawlgate needs Node 20.19 or later, as /usr/bin/node or /usr/local/bin/node." >&2
    exit 1
  fi
  getent passwd crawlgate >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/crawlgate --no-create-home --shell /usr/sbin/nologin crawlgate
  if [ "$1" = fresh ]; then touch /run/crawlgate.fresh; fi
}

after_install() {
  install -d -m 755 -o crawlgate -g crawlgate /var/lib/crawlgate /etc/crawlgate/nftables
  [ -d /etc/crawlgate/secrets ] || install -d -m 700 /etc/crawlgate/secrets
  if running; then systemctl daemon-reload; fi
  if [ -e /run/crawlgate.fresh ]; then
    rm /run/crawlgate.fresh
    if command -v systemctl >/dev/null; then systemctl enable crawlgate.service; fi
    if running; then systemctl start crawlgate-restore.service crawlgate.service || true; fi
    echo "Next: add the include and a rule (/usr/share/doc/crawlgate/docs/firewall.md), then run: crawlgate doctor"
  elif running; then
    systemctl try-restart crawlgate.service || true
  fi
}

before_remove() {
  if running; then systemctl stop crawlgate.service crawlgate-restore.service || true; fi
  if command -v systemctl >/dev/null; then systemctl disable crawlgate.service crawlgate-nginx.path || true; fi
  echo "crawlgate's sets stay as they are, and nothing updates them from now on."
}
