#!/usr/bin/env bash
# Records a set like traces/recorded on this machine's GPU: one round of each family, with as many
# cases in a launch as keeps the whole under 10 MB. The last lines add what one round tends to
# miss: multicast to eight blocks, and each limit of the driver's.
# Usage: record.sh HWCHECK FOLDER
set -euo pipefail
[[ $# -eq 2 ]] || { echo "usage: $0 HWCHECK FOLDER" >&2 && exit 2; }

while read -r family options; do
  # shellcheck disable=SC2086  # There may be several options.
  "$1" fuzz --rounds 1 --record "$2" --family "$family" $options | tail -n 1
done <<'FAMILIES'
ldmatrix,barrier --batch 100
load-store,mbarrier,bulk,cluster,warp --batch 64
cp-async,tma-tiled,tma-im2col,tensor-map --batch 36
atomic,contended,mma --batch 16
arithmetic --batch 3
program --batch 8 --shard 0/6
cluster --batch 16 --seed 6
tensor-map --batch 4000 --shard 0/1000 --seed 1
tensor-map --batch 4000 --shard 0/1000 --seed 2
FAMILIES
