// Has nvcc compile a call into a device function that a kernel can be linked to, and tells the host which it is.
//
// A function template over a type in an anonymous namespace would have internal linkage. So the function is
// `linked_entry<Number>`, which names no user's type, and reaches the call through a friend of `linked_slot<Number>`.
// Only nvcc's device pass chooses that number, as the host's compiler names lambdas differently. The host learns it
// from the stub that nvcc writes for the kernel `keep_entry`: its parameter's type defines `code_of`.
#pragma once

#include <fuselage/detail/linked_function.hpp>
#include <fuselage/detail/toolchain.hpp>

#if FUSELAGE_DETAIL_LINKS

extern "C" {

// nvcc gives each file's fat binary this local name, and the linker marks the ends of their section.
extern const unsigned long long fatbinData[];
extern const char __start___nv_relfatbin[] __attribute__((visibility("hidden")));
extern const char __stop___nv_relfatbin[] __attribute__((visibility("hidden")));

// On the host, nvcc makes a `__device__` function's body a call of `exit`. This lets a CPU kernel throw instead.
void exit(int) noexcept __asm__("fuselage_exit");
}

#pragma nv_diagnostic push
#pragma nv_diag_suppress 1301
#ifndef __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif

namespace fuselage::detail {

template <unsigned long long Number>
struct linked_slot {
  friend constexpr auto is_taken(linked_slot);
  friend __device__ void call_in(linked_slot*, void* functor, void* result, void* const* cells);
};

template <unsigned long long Number, class Call>
struct slot_taker {
  friend constexpr auto is_taken(linked_slot<Number>) { return true; }
  friend __device__ __forceinline__ void call_in(linked_slot<Number>*, void* functor, void* result,
                                                 void* const* cells) {
    Call::on_device(functor, result, cells);
  }
};

/// What a kernel calls.
template <unsigned long long Number>
__device__ __forceinline__ void linked_entry(void* functor, void* result, void* const* cells) {
  call_in(static_cast<linked_slot<Number>*>(nullptr), functor, result, cells);
}

template <class Call>
struct linked_key {
  friend linked_code code_of(linked_key);
};

template <unsigned long long Number, class Call>
struct code_note {
  friend linked_code code_of(linked_key<Call>) {
    return {Number, fatbinData, __start___nv_relfatbin, __stop___nv_relfatbin};
  }
};

/// It never runs. Taking the function's address keeps that in the file's LTO-IR.
template <unsigned long long Number, class Call>
__global__ void keep_entry(code_note<Number, Call>, void (**kept)(void*, void*, void* const*)) {
#ifdef __CUDA_ARCH__
  *kept = &linked_entry<Number>;
#endif
}

template <std::size_t Cells>
struct probe_arguments {
  void* functor;
  void* result;
  void* cells[Cells + 1];
};

/// It never runs either. Its PTX shows what the call does.
template <unsigned long long Number, class Call>
__global__ void probe_entry(probe_arguments<Call::cells> given) {
#ifdef __CUDA_ARCH__
  Call::on_device(given.functor, given.result, given.cells);
#endif
}

/// FNV-1a of the names of the type and the source file. Two lambdas may have one name.
template <class Call>
constexpr unsigned long long first_slot() {
  unsigned long long hash = 0xcbf29ce484222325;
  for (const char* text : {static_cast<const char*>(__PRETTY_FUNCTION__), static_cast<const char*>(__BASE_FILE__)}) {
    for (; *text != '\0'; ++text) hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
  }
  return hash;
}

template <class Call, unsigned long long Number = first_slot<Call>()>
constexpr unsigned long long take_slot() {
  if constexpr (requires(linked_slot<Number> slot, Call * asking) { is_taken((static_cast<void>(asking), slot)); }) {
    return take_slot<Call, Number + 1>();
  } else {
    return sizeof(slot_taker<Number, Call>) > 0 ? Number : 0;
  }
}

template <class Call>
linked_code code_for() {
#ifdef __CUDA_ARCH__
  constexpr unsigned long long number = take_slot<Call>();
  static_cast<void>(&keep_entry<number, Call>);
  static_cast<void>(&probe_entry<number, Call>);
#endif
  return code_of(linked_key<Call>{});
}

}  // namespace fuselage::detail

#ifndef __clang__
#pragma GCC diagnostic pop
#endif
#pragma nv_diagnostic pop

#else

namespace fuselage::detail {

template <class Call>
linked_code code_for();

}  // namespace fuselage::detail

#endif
