#!/bin/sh
# Makes a fresh clone ready to run: installs what is missing, then builds.
set -e
[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --include=dev --ignore-scripts >&2
npm run --silent build
