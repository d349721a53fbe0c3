// Builds a pipeline's variants side by side, into the disk cache.
#include <algorithm>
#include <atomic>
#include <deque>
#include <fuselage/precompile.hpp>
#include <future>
#include <map>
#include <thread>

#include "fusion/graph/lengths.hpp"
#include "fusion/plan/planner.hpp"
#include "jit/cpu/compiler.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/environment.hpp"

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

void build_all(const std::map<fusion::digest, jit::recipe>& recipes) {
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    for (std::size_t k = 0; (k = taken++) < recipes.size();)
      jit::build(std::next(recipes.begin(), k)->second, jit::purpose::stocking);
  };
  std::vector<std::future<void>> workers(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 64));
  for (std::future<void>& each : workers) each = std::async(std::launch::async, work);
  for (std::future<void>& each : workers) each.get();
}

}  // namespace

std::int64_t precompile(const std::vector<std::string>& targets, const node_ptr* roots, std::size_t count,
                        const options& how) {
  const std::vector<node_ptr> all = fusion::with_counts({roots, count});
  fusion::request graph;
  graph.assign(all, how);

  std::deque<fusion::program> programs;  // The recipes refer to their kernels.
  std::map<fusion::digest, jit::recipe> recipes;
  const auto add_variant = [&] {
    for (const std::string& target : targets) {
      const bool on_gpu = jit::word_from(target) != "cpu";
      for (const fusion::kernel& each : programs.emplace_back(fusion::make_program(graph, on_gpu)).kernels) {
        jit::recipe wanted = on_gpu ? jit::cuda::loadable_recipe(each, target) : jit::host::recipe_of(each);
        recipes.try_emplace(wanted.key(), std::move(wanted));
      }
    }
  };

  add_variant();
  std::vector<fusion::node_id> buffers;
  std::copy_if(graph.inputs().begin(), graph.inputs().end(), std::back_inserter(buffers),
               [&](fusion::node_id id) { return graph.traits_of(id).buffer == id && !graph[id].single; });
  for (const std::vector<bool>& aligned : alignments_of(buffers.size())) {
    for (std::size_t k = 0; k < buffers.size(); ++k) graph.suppose_aligned(buffers[k], aligned[k]);
    add_variant();
  }
  build_all(recipes);
  return std::ssize(recipes);
}

}  // namespace fuselage::detail
