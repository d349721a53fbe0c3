// Keeps the ranks in step through one collective call. Each of their meetings starts with an all-gather of one fixed
// size, which also says what the rank is doing and whether it has failed. So a rank that fails, or does something else,
// still meets the others, and all throw.
#pragma once

#include <functional>
#include <fuselage/detail/shards.hpp>
#include <string>
#include <vector>

#include "fusion/hash.hpp"

namespace fuselage::detail::jit {

class agreement {
 public:
  explicit agreement(ranks& group) : group_(group) {}

  /// Whatever `body` throws on any rank, this throws on all. Nothing may fail after its last `share`, nor between a
  /// `share` and an exchange that follows it.
  void run(const std::function<void()>& body);

  /// All ranks must name the same task.
  void set_task(const fusion::digest& task) { task_ = task; }

  /// Each rank's bytes.
  std::vector<std::string> share(std::string own) { return meet(outcome::success, std::move(own)); }

  /// What a rank sends in all, to share so many.
  static std::size_t bytes_to_share(std::size_t own);

 private:
  enum class outcome : std::uint8_t {
    absent,
    success,
    other,
    size_mismatch,
    out_of_range,
    out_of_memory,
    compile_error
  };
  struct frame;

  std::vector<std::string> meet(outcome own, std::string bytes);
  [[noreturn]] void fail(outcome kind, const std::string& message);

  ranks& group_;
  fusion::digest task_{};
  bool has_failed_ = false;  ///< On all ranks.
};

}  // namespace fuselage::detail::jit
