#!/bin/sh
# Gives the user crawlgate a copy, in memory, of each secret. crawlgate.service runs this as root, at start and reload.
set -e
umask 077
base=/run/crawlgate-secrets
install -d -m 711 "$base"
new=$(mktemp -d "$base/copy.XXXXXX")
# One broken link must not cost the service its other secrets.
[ ! -d /etc/crawlgate/secrets ] || cp -RL --parents /etc/crawlgate/secrets "$new" || true
chmod -R u=rX,go= "$new"
chown -R crawlgate "$new"
# A running daemon sees the old copies or the new ones, and never none.
ln -sfn "$new" "$base/next"
mv -T "$base/next" "$base/current"
for old in "$base"/copy.*; do [ "$old" = "$new" ] || rm -rf "$old"; done
