// Builds a pipeline's variants side by side, into the disk cache.
#include <algorithm>
#include <deque>
#include <fuselage/error.hpp>
#include <fuselage/precompile.hpp>
#include <map>

#include "fusion/plan/planner.hpp"
#include "jit/cache/parallel.hpp"
#include "jit/cpu/compiler.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/environment.hpp"
#include "jit/split/split.hpp"

namespace fuselage::detail {
namespace {

/// Whether each of some buffers starts on a packet. For many: all or none of them, and each alone.
std::vector<std::vector<bool>> alignments_of(std::size_t buffers) {
  constexpr std::size_t most_combined = 4;
  std::vector<std::vector<bool>> all;
  for (std::size_t k = 0; k < (buffers <= most_combined ? std::size_t{1} << buffers : buffers); ++k) {
    std::vector<bool>& aligned = all.emplace_back(buffers);
    for (std::size_t i = 0; i < buffers; ++i) aligned[i] = buffers <= most_combined ? (k >> i & 1) != 0 : i != k;
  }
  for (const bool each : {true, false}) all.emplace_back(buffers, each);
  return all;
}

/// A program for each way that the choices by size can go, those that differ least from the sample's first.
std::vector<fusion::program> programs_for_any_size(fusion::request& wanted, const fusion::target& on) {
  constexpr std::size_t most_programs = 32;
  std::vector<fusion::program> programs;
  std::vector<std::vector<bool>> suppositions(1);
  for (std::size_t k = 0; k < std::min(suppositions.size(), most_programs); ++k) {
    fusion::compilation planned(wanted, on, suppositions[k]);
    for (std::size_t last = suppositions[k].size(); last < planned.choices().size(); ++last) {
      std::vector<bool>& other = suppositions.emplace_back(planned.choices());
      other.resize(last + 1);
      other.back().flip();
    }
    programs.push_back(std::move(planned.result()));
  }
  return programs;
}

}  // namespace

std::int64_t precompile(const std::vector<std::string>& targets, const node_ptr* roots, std::size_t count,
                        const options& how) {
  if (jit::is_split({roots, count}, how)) {
    throw error(
        "precompile takes no shards or chunks, whose kernels depend on how the items are divided. Run the program once "
        "to fill the cache.");
  }
  fusion::request wanted;
  wanted.assign({roots, count}, how);

  std::deque<fusion::program> programs;  // The recipes refer to their kernels.
  std::map<fusion::digest, jit::recipe> recipes;
  const auto add_variant = [&] {
    for (const std::string& name : targets) {
      const fusion::target on = jit::word_from(name) == "cpu" ? fusion::cpu_target : jit::cuda::target_named(name);
      for (fusion::program& planned : programs_for_any_size(wanted, on)) {
        for (const auto& each : programs.emplace_back(std::move(planned)).kernels) {
          jit::recipe made = on.is_gpu() ? jit::cuda::loadable_recipe(*each) : jit::host::recipe_of(*each);
          recipes.try_emplace(made.key(), std::move(made));
        }
      }
    }
  };

  add_variant();
  std::vector<fusion::input_id> buffers;
  for (fusion::input_id id = 0; id < wanted.memory().size(); ++id) {
    if (wanted.memory()[id].same == id && wanted.memory()[id].is_sequence) buffers.push_back(id);
  }
  for (const std::vector<bool>& aligned : alignments_of(buffers.size())) {
    for (std::size_t k = 0; k < buffers.size(); ++k) wanted.suppose_aligned(buffers[k], aligned[k]);
    add_variant();
  }
  jit::build_side_by_side(recipes.size(), [&](std::size_t k) {
    jit::build(std::next(recipes.begin(), static_cast<std::ptrdiff_t>(k))->second, jit::purpose::stocking);
  });
  return std::ssize(recipes);
}

}  // namespace fuselage::detail
