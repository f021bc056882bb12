#!/bin/sh
# Starts crawlgate on the Node beside it, or on the host's if the package has none.
self=$(readlink -f "$0")
home=${self%/bin/*}

case $1 in
  # V8 spends memory on a large heap and on optimised code to save time. A daemon that mostly waits has time.
  daemon)
    # These make glibc hand freed memory back.
    export MALLOC_MMAP_THRESHOLD_=32768 MALLOC_TRIM_THRESHOLD_=65536 MALLOC_TOP_PAD_=0
    set -- --optimize-for-size --max-opt=0 "$home/dist/crawlgate.cjs" "$@"
    ;;
  firewalld-helper) set -- --optimize-for-size --max-opt=0 "$home/dist/firewalld-helper.cjs" ;;
  *) set -- "$home/dist/crawlgate.cjs" "$@" ;;
esac

[ -d "$home/node" ] || exec node "$@"
# OpenSSL would read its configuration from a folder of the machine that built the package, which anyone may own here.
exec "$home/node/bin/node" --openssl-config=/dev/null "$@"
