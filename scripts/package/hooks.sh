# shellcheck shell=sh
# What the .deb and the .rpm do around installing and removing. Neither ever deletes the state, or what a boot reads.

PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
BOOT_UNIT=/etc/systemd/system/crawlgate-boot.service
DROP_IN=/etc/systemd/system/nftables.service.d/crawlgate.conf

running() { [ -d /run/systemd/system ]; }
has_systemd() { command -v systemctl >/dev/null; }
# Debian's way to forbid that a package starts its service.
may_start() { policy-rc.d crawlgate.service start 2>/dev/null || [ $? != 101 ]; }

# For a package with no Node of its own. The host's may have come from anywhere, so no dependency can name it.
require_node() {
  if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20019 ? 1 : 0)' 2>/dev/null; then
    echo "This package of crawlgate needs Node 20.19 or later, as /usr/bin/node or /usr/local/bin/node." >&2
    exit 1
  fi
}

# $1: fresh or upgrade
before_install() {
  getent passwd crawlgate >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/crawlgate --no-create-home --shell /usr/sbin/nologin crawlgate
  if [ "$1" = fresh ]; then touch /run/crawlgate.fresh; fi
}

# The copy belongs to no package, so that it outlives this one. An operator's mask is left as it is.
copy_out() {
  if [ -L "$2" ]; then return; fi
  install -D -m 644 "/usr/lib/crawlgate/$1" "$2.new"
  mv "$2.new" "$2"
}

# A boot unit that the operator has disabled stays so.
install_boot_steps() {
  has_systemd || return 0
  copy_out dist/ruleset.sh /etc/crawlgate/ruleset.sh
  copy_out nftables-crawlgate.conf $DROP_IN
  if [ -e $BOOT_UNIT ]; then known=true; else known=false; fi
  copy_out crawlgate-boot.service $BOOT_UNIT
  $known || systemctl --quiet enable crawlgate-boot.service || true
}

start_service() {
  systemctl start crawlgate.service && return
  echo "crawlgate is installed, but its service did not start, so nothing updates the sets." >&2
  echo "The reason is in: journalctl -u crawlgate -n 20" >&2
}

after_install() {
  install -d -m 755 -o crawlgate -g crawlgate /var/lib/crawlgate /etc/crawlgate/nftables /etc/crawlgate/boot
  [ -d /etc/crawlgate/secrets ] || install -d -m 700 /etc/crawlgate/secrets
  install_boot_steps
  if running; then systemctl daemon-reload || true; fi
  if [ -e /run/crawlgate.fresh ]; then
    rm /run/crawlgate.fresh
    if has_systemd; then systemctl --quiet enable crawlgate.service || true; fi
    if ! may_start; then
      echo "crawlgate is installed, but policy-rc.d forbids starting its service." >&2
    elif running; then
      systemctl start crawlgate-boot.service crawlgate-restore.service || true
      start_service
    else
      echo "crawlgate is installed, but systemd is not running, so its service did not start." >&2
    fi
    echo "Next: sudo crawlgate doctor prints the rule that admits Googlebot on this host."
  elif running; then
    after_upgrade
  fi
}

# The old daemon ends before the new program touches the state. Restore then writes what the next boot needs.
after_upgrade() {
  was=$(systemctl is-active crawlgate.service) || true
  systemctl --quiet stop crawlgate.service crawlgate-firewalld.service || true
  systemctl try-restart crawlgate-restore.service || true
  [ "$was" = inactive ] || start_service
}

before_remove() {
  if running; then
    systemctl stop crawlgate.service crawlgate-restore.service crawlgate-nginx.path 'crawlgate-reload@*.path' || true
    systemctl stop crawlgate-firewalld.socket crawlgate-firewalld.service || true
  fi
  if has_systemd; then systemctl --quiet disable crawlgate.service crawlgate-nginx.path crawlgate-reload@.path || true; fi
  echo "crawlgate's sets stay as they are, and nothing updates them from now on."
  echo "$BOOT_UNIT and $DROP_IN stay too, so that rules which name them still load."
}
