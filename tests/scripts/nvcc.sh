# Sourced with the source and build folders as its first arguments: the porting guide's command lines for nvcc.
nvcc=("${CUDACXX:-nvcc}" -std=c++20 --extended-lambda --expt-relaxed-constexpr)
architecture=${CUDAARCHS:-90}
headers=(-I"$2/include/fuselage/drop_in" -I"$1/include" -I"$2/include")
linking=(-rdc=true -arch="sm_$architecture" -gencode "arch=compute_$architecture,code=lto_$architecture")
libraries=(-L"$2" -Xlinker -rpath="$2" -lfuselage -lgomp -ldl)

with_thrust() { "${nvcc[@]}" -arch="sm_$architecture" "$@"; }
with_fuselage() { "${nvcc[@]}" "${headers[@]}" "${linking[@]}" -Werror all-warnings "$@" "${libraries[@]}"; }
