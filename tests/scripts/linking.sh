#!/usr/bin/env bash
# Usage: linking.sh SOURCE_FOLDER BUILD_FOLDER LOST_LINKER_OBJECT NO_LINKER_OBJECT.
# The cache of linked kernels, and what a wrong build is told.
source "$(dirname "$0")/expect.sh"
source "$(dirname "$0")/nvcc.sh"
export FUSELAGE_CACHE_DIR=$work/cache FUSELAGE_DEVICE=cpu

cat >"$work/main.cu" <<'TEXT'
#include <fuselage/fuselage.hpp>
#include <iostream>
namespace fl = fuselage;
struct step { __host__ __device__ int operator()(int v) const { return v ^ MASK; } };
int main() try {
  const auto mapped = fl::vector<int>{0} | fl::map(step{});
  std::cout << fl::eval(mapped).to_host()[0] << '\n' << fl::explain(mapped).kernels()[0].ptx("sm_90");
  fl::precompile({"sm_90"}, mapped);
  std::cout << fl::counters().compiles << " compiled";
} catch (const fl::error& refusal) {
  std::cout << refusal.what();
}
TEXT

with_fuselage -DMASK=1234 "$work/main.cu" -o "$work/main"
expect "a functor is linked" "1234*xor.b32*1234;*[1-9] compiled" "$("$work/main")"
expect "and cached" "1234*"$'\n'"0 compiled" "$("$work/main")"
with_fuselage -DMASK=4321 -c "$work/main.cu" -o "$work/main.o"
with_fuselage "$work/main.o" -o "$work/main"
expect "an edit rebuilds its kernel" "4321*xor.b32*4321;*[1-9] compiled" "$("$work/main")"
with_fuselage "$work/main.o" "$3" -o "$work/main"
expect "with no nvJitLink, only the CPU works" "4321*need libnvJitLost*Install*" "$("$work/main")"
with_fuselage "$work/main.o" "$4" -o "$work/main"
expect "and likewise in a build without it" "4321*built without it*" "$("$work/main")"

with_thrust -DMASK=1 "${headers[@]}" -rdc=true "$work/main.cu" -o "$work/main" "${libraries[@]}"
expect "a file with no LTO-IR" "*step*no LTO-IR*code=lto_NN*" "$("$work/main")"
echo '#include <thrust/sort.h>' >"$work/plain.cu"
expect "missing flags" "*need the CMake target fuselage::thrust*-rdc=true*" \
  "$(output with_thrust "${headers[@]}" -E "$work/plain.cu" -o /dev/null)"
