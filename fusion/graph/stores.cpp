// The nodes of `store` and `store_prefix`.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {
namespace {

/// How many items each destination can take before it runs into another. Throws if that is under `needed`.
std::int64_t room_apart(const char* stage, std::initializer_list<node_ptr> destinations, std::int64_t needed) {
  const auto start_of = [](const node_ptr& output) {
    const view& memory = std::get<fusion::stages::input>(output->op).memory;
    return reinterpret_cast<std::intptr_t>(memory.address(*output->element));
  };
  std::int64_t room = fusion::max_length;
  for (const node_ptr& lower : destinations) {
    for (const node_ptr& upper : destinations) {
      if (&lower == &upper || upper->over.length() == 0 || start_of(upper) < start_of(lower)) continue;
      const std::int64_t between = (start_of(upper) - start_of(lower)) / lower->element->size;
      if (between < lower->over.length()) room = std::min(room, between);
    }
  }
  if (room < needed) throw error(fmt::format("two outputs of one fl::{} overlap. Store to them separately.", stage));
  return room;
}

}  // namespace

node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  fusion::draft<fusion::stages::store> made("store", nullptr);
  made->add(std::move(operand), fusion::use::item);
  room_apart("store", destinations, fusion::max_length);
  for (const node_ptr& destination : destinations) made->add(destination, fusion::use::destination);
  made->infer_domain();
  return made;
}

node_ptr make_store_prefix(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  fusion::draft<fusion::stages::store_prefix> made("store_prefix", layout_of<std::int64_t>());
  made->add(std::move(operand), fusion::use::item);
  made.stage().room_apart = room_apart("store_prefix", destinations, 1);
  for (const node_ptr& destination : destinations) made->add(destination, fusion::use::written_table);
  made->shape = rank::scalar;
  return made;
}

}  // namespace fuselage::detail
