#!/usr/bin/env bash
# Usage: capture.sh SET FOLDER
# On a machine with a GPU, crashes each case of SET.cu and SET.py, and leaves a light and a full dump of it in FOLDER.
set -u
# Line info records the folder, so it is the same on every machine.
mkdir -p /src/planted && cp "$(dirname "$0")"/* /src/planted && cd /src/planted || exit
export SET=$1 FOLDER=$2
mkdir -p "$FOLDER"
nvcc -O3 -lineinfo -std=c++17 -arch=sm_90a "$SET.cu" -o "$FOLDER/$SET" || exit

crash() {
  local kind=$1 name=$2 language=$3
  local command=("$FOLDER/$SET" "$name")
  [ "$language" = py ] && command=(python3 "$SET.py" "$name")
  [ "$kind" = light ] && export CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory
  ulimit -c 0
  CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE="$FOLDER/$name.$kind.nvcudmp" timeout -k 2 60 "${command[@]}" >"$FOLDER/$name.$kind.txt" 2>&1
  echo "$name $kind: status $?, $(stat -c %s "$FOLDER/$name.$kind.nvcudmp" 2>/dev/null) bytes"
}
export -f crash

python3 - "$SET" <<'PYTHON' | xargs -P 6 -L 1 bash -c 'crash "$@"' crash 2>&1 | grep bytes
import json, sys
for name, case in json.load(open("planted.json"))[sys.argv[1]].items():
    for kind in ["light", "full"] if case.get("full", case["in"] == "cu") else ["light"]:
        print(kind, name, case["in"])
PYTHON
rm "$FOLDER/$SET"
