#!/bin/sh
# Configures and builds the CMake project in this folder, in the folder $1, with $2 jobs.
set -e
build=$1
jobs=$2

# A build holds its own path, and the values that options had when they were first seen.
[ "$(cat "$build/place" 2>/dev/null)" = "$PWD" ] || rm -rf "$build"
settings=$({
  echo "$CMAKE_ARGS"
  find . -name "$build" -prune -o -type f '(' -name 'CMake*' -o -name '*.cmake' ')' -exec cksum {} + | sort
} | cksum)
[ "$(cat "$build/settings" 2>/dev/null)" = "$settings" ] || rm -f "$build/CMakeCache.txt"
mkdir -p "$build"
echo "$PWD" >"$build/place"
echo "$settings" >"$build/settings"

# FetchContent takes what the project's own build has downloaded.
set --
for source in */_deps/*-src */*/_deps/*-src */*/*/_deps/*-src; do
  [ -d "$source" ] || continue
  name=$(basename "$source" -src | tr '[:lower:]' '[:upper:]')
  set -- "$@" "-DFETCHCONTENT_SOURCE_DIR_$name=$PWD/$source"
done

eval "set -- \"\$@\" $CMAKE_ARGS"
cmake -S . -B "$build" -DBUILD_TESTING=ON --no-warn-unused-cli --log-level=WARNING "$@"
cmake --build "$build" --parallel "$jobs"
