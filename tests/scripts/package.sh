#!/usr/bin/env bash
# Usage: package.sh SOURCE_FOLDER BUILD_FOLDER [NVCC]. Builds a user's project in both ways that the README gives.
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
both="cpu: 10"$'\n'"[cg]pu*: 10"
expect "the command is installed" "[0-9]*" "$("$work/moved/bin/fuselage" --version)"
expect "find_package" "$both" "$(build_and_run installed -DCMAKE_PREFIX_PATH="$work/moved")"
expect "the core library needs no MPI" "" "$(ldd "$work/installed/user" | grep -i 'mpi\|nccl' || true)"
if compgen -G "$2/libfuselage_mpi.*" >/dev/null; then
  build_and_run installed -DMPI_PROGRAM="$1/examples/sharded_sort.cpp" >/dev/null
  expect "a program with fuselage::mpi" "Sorted*" "$("$work/installed/mpi_user")"
fi
if (($# > 2)); then
  program=$1/tests/unchanged/moments
  build_and_run installed -DTHRUST_PROGRAM="$program.cu" -DCMAKE_CUDA_COMPILER="$3" >/dev/null
  expect "a Thrust program with fuselage::thrust" "" "$("$work/installed/thrust_user" 2>&1 | diff - "$program.txt")"
fi

# A repository of the files as they are now, committed or not.
mkdir "$work/repository"
cp -r "$1"/{CMakeLists.txt,include,fusion,jit} "$work/repository"
git -C "$work/repository" init -q -b main
git -C "$work/repository" add .
git -C "$work/repository" -c user.name=test -c user.email=test@example.org commit -q -m Fuselage
repository=-DREPOSITORY=file://$work/repository
expect "FetchContent, with clang and a shared library" "$both" \
  "$(build_and_run fetched "$repository" -DCMAKE_CXX_COMPILER=clang++-14 -DBUILD_SHARED_LIBS=ON)"
expect "FetchContent, without the toolkit" "$both" "$(FUSELAGE_DEVICE='' build_and_run bare "$repository" -DFUSELAGE_CUDA=OFF)"
