#!/usr/bin/env bash
# Usage: package.sh SOURCE_FOLDER BUILD_FOLDER. Builds a user's project in both ways that the README gives.
source "$(dirname "$0")/expect.sh"
export FUSELAGE_CACHE_DIR=$work/cache
cp -r "$1/tests/package" "$work/project"

build_and_run() {
  local build=$work/$1
  shift
  cmake -S "$work/project" -B "$build" -G Ninja "$@" >&2
  cmake --build "$build" >&2
  "$build/user"
}

cmake --install "$2" --prefix "$work/first"
mv "$work/first" "$work/moved"
expect "the package names no file of the checkout" "" "$(grep -rlF "$1" "$work/moved" --include '*.cmake' --include '*.hpp' || true)"
expect "find_package" 14 "$(build_and_run installed -DCMAKE_PREFIX_PATH="$work/moved")"

# A repository of the files as they are now, committed or not. This build also covers a machine without the toolkit.
mkdir "$work/repository"
cp -r "$1"/{CMakeLists.txt,include,fusion,jit} "$work/repository"
git -C "$work/repository" init -q -b main
git -C "$work/repository" add .
git -C "$work/repository" -c user.name=test -c user.email=test@example.org commit -q -m Fuselage
expect "FetchContent, for the CPU only" 14 "$(FUSELAGE_DEVICE='' build_and_run fetched -DREPOSITORY="file://$work/repository" -DFUSELAGE_CUDA=OFF)"
