// What the skeletons with scans have in common. A tile goes through several phases, and between them its values are
// kept in shared memory.
#pragma once

#include <map>

#include "fusion/skeletons/tiled/device/skew.hpp"
#include "fusion/skeletons/tiled/phases.hpp"
#include "fusion/skeletons/tiled/tiled.hpp"

namespace fuselage::detail::fusion {

/// The least tile, a run for each thread, must leave room for several blocks on any GPU.
constexpr std::uint32_t max_run_bytes = 72;

/// The items of an odd row that a thread takes at once. They share the division that finds their column.
constexpr std::uint32_t skewed_batch = 4;

/// For so many staged inputs that may start anywhere. The last batch may read past the end of the last.
constexpr std::int64_t room_for_skew(std::size_t arrays) {
  return arrays * parts::skew_bytes + sizeof(double) * 32 * skewed_batch;
}

/// The four-byte words in the elements of all the scans that are in use.
std::uint32_t carry_words_of(const kernel& lowered);

class phased_kernel : public tiled_kernel {
 public:
  using tiled_kernel::tiled_kernel;

  std::vector<const section*> item_sections() const override;
  bool is_in_lanes(const fold& folded) const override { return in_lanes_ || tiled_kernel::is_in_lanes(folded); }

 protected:
  /// Keeps values in shared memory if an item needs no more than `most_item_bytes`. If it needs more, each phase
  /// computes what it needs from the inputs again.
  void divide_into_phases(std::uint32_t most_item_bytes);

  /// `most_run` bounds the neighbouring items that a thread takes.
  void choose_run(std::uint32_t most_run);
  /// How many runs a thread loads at once, how many blocks must be resident, and what is prefetched.
  void choose_batch();

  /// The shared memory that a tile may have on any GPU of the target's kind.
  std::int64_t room_on_target() const;
  /// The dynamic shared memory that a block can have on this one.
  std::int64_t room_on(const machine& device) const;

  std::int64_t skew_room() const { return stages_skewed_ ? room_for_skew(phases_.arrays.size()) : 0; }

  /// Everything between the `grid`'s declaration and the epilogue. Gives the names of the reductions.
  std::vector<std::string> print_phases(listing& out) const;

  phasing phases_;
  const char* large_carry_part_ = nullptr;  ///< On a GPU, the part that has this skeleton's `carry_large`.
  bool keeps_values_ = false;               ///< Whether the phases pass values on in shared arrays.
  bool in_lanes_ = false;    ///< Whether the CPU scans a blocked range of items in each lane of a vector.
  bool is_striped_ = false;  ///< Whether threads take runs in turn, as order does not matter.
  bool stages_skewed_ =
      false;                  ///< Whether tiles start anywhere, so that a staged copy is shifted to keep its alignment.
  bool takes_turns_ = false;  ///< Whether the phases that go in order are repeated, for other lines of the tile.

 private:
  /// For each array with memory of its own, whether the CPU has it transposed.
  using transposed_arrays = std::map<std::uint32_t, bool>;

  fold_form form_of(const fold& folded) const override;
  std::string load_of(const listing& out, const tile_access& access) const override;

  std::int64_t static_shared_bytes() const;
  bool is_prefetched(const tile_access& access) const;
  void transpose(listing& out, transposed_arrays& state, const std::set<std::uint32_t>& arrays, bool wanted) const;
  void print_arrays(listing& out) const;
  void print_phase(listing& out, transposed_arrays& state, const phase& each) const;
  void print_ordered_phases(listing& out, transposed_arrays& state) const;
  void print_compacted_store(listing& out, transposed_arrays& state, const compacted_store& each) const;

  std::uint32_t prefetch_items_ = 0;
};

}  // namespace fuselage::detail::fusion
