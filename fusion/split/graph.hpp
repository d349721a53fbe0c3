// The graph of an evaluation that runs in parts, and which of its values are divided among them.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fusion/hash.hpp"
#include "fusion/split/placement.hpp"

namespace fuselage::detail::fusion::split {

enum class residence : std::uint8_t {
  whole,        ///< Every part has all of it: single values, totals, and what is neither sharded nor long.
  addressable,  ///< Any part can compute any of its items, as it is a map of host memory.
  divided,      ///< Each part has a range of it, and must be sent any other item.
};

class graph {
 public:
  graph(std::span<const node_ptr> roots, bool is_in_chunks);

  /// Gives each stage its residence. Throws if one cannot be split.
  void divide(division by);

  const std::vector<node_ptr>& roots() const { return roots_; }
  /// Each comes after its inputs.
  const std::vector<const node*>& nodes() const { return nodes_; }
  const division& by() const { return by_; }

  residence residence_of(const node& stage) const { return residences_.at(&stage); }
  bool is_whole(const node& stage) const { return residence_of(stage) == residence::whole; }

  /// Whether the items that a stage runs over are in parts, though its result may be whole.
  bool reads_parts(const node& stage) const;

  /// The same in every process that evaluates the same pipeline on the same lengths.
  digest fingerprint() const;

  /// `what` is the stage, or what it does.
  [[noreturn]] void refuse(std::string_view what) const;

 private:
  void list(const node& stage);
  residence classify(const node& stage) const;

  std::vector<node_ptr> roots_;
  std::vector<const node*> nodes_;
  std::unordered_map<const node*, residence> residences_;
  division by_;
};

/// Whether each item of a stage depends only on those at its own position.
bool is_itemwise(const node& stage);

}  // namespace fuselage::detail::fusion::split
