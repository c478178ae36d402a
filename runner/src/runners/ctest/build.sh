#!/bin/sh
# Configures and builds the CMake project in this folder, in the folder $1, with $2 jobs.
set -e
build=$1
jobs=$2

in_project() {
  find . -name "$build" -prune -o -name .git -prune -o -name _deps -prune -o -type f "$@"
}
in_scripts() {
  in_project '(' -name 'CMake*' -o -name '*.cmake' ')' -exec "$@" {} +
}

# The data that the scripts may copy into the build. CMake does not follow what becomes of it.
data=
if [ -n "$(in_scripts grep -Ewl '(POST|PRE)_BUILD|PRE_LINK|COPY|COPYONLY|copy_directory' || true)" ]; then
  data=$(in_project ! -name '*.[ch]' ! -name '*.[ch]pp' ! -name '*.cc' -exec cksum {} + | sort)
fi
settings=$({
  echo "$CMAKE_ARGS$data"
  in_scripts cksum | sort
} | cksum)

# A build holds its own path, and its copy of a file that has gone.
[ "$(cat "$build/place" 2>/dev/null)" = "$PWD" ] || rm -rf "$build"
cut -d ' ' -f 3- "$build/data" 2>/dev/null | while IFS= read -r path; do
  [ -z "$path" ] || [ -e "$path" ] || rm -rf "$build"
done
is_current=$([ "$(cat "$build/settings" 2>/dev/null)" != "$settings" ] || echo yes)
# An external project goes by stamps of its own, and would not make again what is deleted below.
[ -n "$is_current" ] || [ -z "$(in_scripts grep -il ExternalProject_Add || true)" ] || rm -rf "$build"
mkdir -p "$build"
# It also holds the first values of options, and tests and programs that the scripts may no longer
# make. Linking again repeats the steps that go with it.
if [ -z "$is_current" ]; then
  find "$build" -type f '(' -name CMakeCache.txt -o -name CTestTestfile.cmake \
    -o -perm -u+x ! -path '*/CMakeFiles/*' ')' -delete
fi
echo "$PWD" >"$build/place"
echo "$data" >"$build/data"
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
