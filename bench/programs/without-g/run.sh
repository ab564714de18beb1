#!/bin/sh
# Builds each program here without -g, and captures it. The answers and the dumps go into the current folder.
for file in "$(dirname "$0")"/*.cu; do
  nvcc -std=c++17 -arch=sm_90 -O2 -lineinfo "$file" -o "$(basename "$file" .cu)" &
done
wait
for file in "$(dirname "$0")"/*.cu; do
  name=$(basename "$file" .cu)
  faultline capture --hang-after 8 --dump-dir "$name.dumps" -- "./$name" >"$name.txt" 2>&1
done
