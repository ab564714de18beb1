#!/usr/bin/env bash
# Usage: [BUILD=-G] capture.sh SET FOLDER
# On a machine with a GPU, runs each case of SET.cu and SET.py, and leaves a light dump and a fuller one in FOLDER.
# The set "programs" is a folder, with a whole program for each case.
set -u
# Line info records the folder, so it is the same on every machine.
mkdir -p /src/planted && cp -r "$(dirname "$0")"/* /src/planted && cd /src/planted || exit
export SET=$1 FOLDER=$2
mkdir -p "$FOLDER"
read -ra flags <<<"${BUILD:--O3 -lineinfo} -std=c++17 -arch=sm_90a"
sources=("$SET.cu")
[ "$SET" = programs ] && cd programs && sources=(*.cu)
for source in "${sources[@]}"; do nvcc "${flags[@]}" "$source" -o "$FOLDER/${source%.cu}.bin" & done
wait

crash() {
  local kind=$1 name=$2 language=$3
  local program=$SET
  [ "$SET" = programs ] && program=$name
  local command=("$FOLDER/$program.bin" "$name")
  [ "$language" = py ] && command=(python3 "$program.py" "$name")
  [ "$kind" = light ] && export CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,skip_constbank_memory
  [ "$kind" = shared ] && export CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,skip_global_memory,skip_constbank_memory
  ulimit -c 0
  if [[ $SET = *hangs || $name = hang_* ]]; then
    export CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 CUDA_COREDUMP_PIPE=$FOLDER/$name.$kind.pipe
    (
      timeout 50 sh -c "until grep -qs ^launched '$FOLDER/$name.$kind.txt'; do sleep 0.2; done"
      sleep 1
      timeout 5 dd if=/dev/zero of="$CUDA_COREDUMP_PIPE" bs=4k count=1 status=none
    ) &
  fi
  CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE="$FOLDER/$name.$kind.nvcudmp" timeout -k 2 60 "${command[@]}" >"$FOLDER/$name.$kind.txt" 2>&1
  echo "$name $kind: status $?, $(stat -c %s "$FOLDER/$name.$kind.nvcudmp" 2>/dev/null) bytes"
}
export -f crash

python3 - "$SET" <<'PYTHON' | xargs -P "$([[ $SET = *hangs || $SET = programs ]] && echo 3 || echo 6)" -L 1 bash -c 'crash "$@"' crash 2>&1 | grep bytes
import json, pathlib, sys
if sys.argv[1] == "programs":
    files = [*pathlib.Path().glob("*.cu"), *pathlib.Path().glob("*.py")]
    cases = {file.stem: {"in": file.suffix[1:], "full": True} for file in files}
else:
    cases = json.load(open("planted.json"))[sys.argv[1]]
for name, case in cases.items():
    other = ["shared"] if sys.argv[1].endswith("hangs") else ["full"] if case.get("full", case["in"] == "cu") else []
    for kind in ["light", *other]:
        print(kind, name, case["in"])
PYTHON
rm -f "$FOLDER"/*.bin "$FOLDER"/*.pipe
