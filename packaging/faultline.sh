#!/bin/sh
# Runs Faultline on the Node that comes with it. scripts/launchers.ts fills in the rest of this file.
# @NOTE@
self=$0
[ -L "$self" ] && self=$(command -p readlink -f "$self")
case $self in */*) ;; *) self=./$self ;; esac
home=${self%/*}/../@HOME@
[ "${1-}" = capture ] && exec "$home/node" "$home/out/main/cli.cjs" "$@"
# Node parses these certificates at every start, and nothing here uses them. A captured program keeps its environment.
unset NODE_EXTRA_CA_CERTS
exec "$home/node" @THREAD_POOL@ "$home/out/main/cli.cjs" "$@"
