// One evaluation, in two parts. Its `module` is all that the key hashes, and all that the compiler sees. Its `bindings`
// are what may differ between evaluations with that key: addresses, lengths and captured numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fusion/graph/stages.hpp"

namespace fuselage::detail::fusion {

/// A node's position in a flat graph.
using node_id = std::uint32_t;

/// An input's position among the inputs of a module.
using input_id = std::uint32_t;

/// The widest access that a GPU thread can make.
constexpr std::uint32_t packet_bytes = 16;

/// An input's address, reduced to what a plan may depend on. Has no padding.
struct memory_class {
  input_id same = none;     ///< The first input on the very same memory.
  input_id overlap = none;  ///< The same for all inputs that overlap, if one of them is written.
  bool written = false;     ///< Whether the evaluation writes to its `overlap`.
  bool aligned = false;     ///< Whether it starts on a packet.
  bool open = false;        ///< Whether it is a bare pointer, whose end is unknown.
  bool is_sequence = true;
};

struct module {
  struct edge {
    node_id to;
    use as;
  };

  /// Its sizes and its functors' numbers refer to bindings, and an input has no memory.
  struct node {
    stage_kind op;
    const char* name;
    const layout* element;
    rank shape;
    bool is_dynamic;  ///< Whether only the device knows its length.
    node_id row;      ///< The `stages::row` that it is computed from, or `none`.
    std::vector<edge> inputs;
  };

  std::vector<node> nodes;  ///< Each comes after its inputs.
  std::vector<node_id> roots;
  std::vector<memory_class> memory;  ///< For each `stages::input`, in the order of the nodes.
  bool fast_math = false;
  bool unchecked = false;
  bool reproducible = false;
};

struct bindings {
  struct input {
    const view* memory;
    const layout* element;
    void* address;
    bool written;
  };

  std::vector<input> inputs;
  std::vector<std::uint64_t> values;  ///< By `binding_id`.
};

/// `$3` is the value of binding 3.
std::string text_of(size printed);
std::string text_of(node_id operand, use as);

/// One node a line, each above its functors.
std::string text_of(const module& printed);

/// Throws if the module breaks a rule that the compiler relies on.
void verify(const module& checked);

}  // namespace fuselage::detail::fusion
