// The untyped part of a linked functor: where its code is, and how one call of it is traced.
//
// Every such call has one form on both devices: a function of the functor's bytes, room for the result, and a pointer
// to each *cell*. A cell is an argument, or one item of an argument that is a tuple of references.
#pragma once

#include <cstdint>
#include <fuselage/detail/trace.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace fuselage::detail {

using linked_host_function = void(void* functor, void* result, void* const* cells);

struct linked_code {
  std::uint64_t number;    ///< Of its `linked_entry`.
  const void* fat_binary;  ///< Of its source file.

  // The fat binaries of all the files in its program or shared library.
  const void* all_first;
  const void* all_last;
};

struct linked_description {
  std::string_view type_name;
  linked_code code;
  linked_host_function* on_host;  ///< Null for a `__device__` lambda.
  std::uint32_t size;             ///< Of the functor, or 0 if it is empty.
  std::uint32_t alignment;
  std::vector<const layout*> cells;
  const layout* result;  ///< Null for void.
};

struct linked_function;

/// Finds out what the function does with its cells and with other memory. The result lasts for ever.
const linked_function& inspect_linked(linked_description given);

struct linked_leaf {
  const traced_value* value;
  bool is_changeable;
};

/// Gives the first of as many consecutive values as the result has leaves. `leaves` are those of all the cells.
/// `owner` keeps alive what the functor's bytes point to.
value_id trace_linked_call(const linked_function& called, const void* functor, std::shared_ptr<const void> owner,
                           std::span<const linked_leaf> leaves);

/// Whether a map that gives copies of its items to linked functors would differ from one that gives them references.
bool needs_references(const node& mapping);

/// Whether the calling thread is inside a linked functor, in a kernel on the CPU.
bool is_in_linked_call();

}  // namespace fuselage::detail
