// `fl::record`: a scope that keeps its evaluations, and runs none.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "jit/scopes/recorded.hpp"
#include "jit/scopes/scope.hpp"
#include "jit/scopes/variables.hpp"

namespace fuselage::detail::jit {

class recording final : public scope {
 public:
  /// The calling thread's scope, if it is one of these.
  static recording* current();

  static recorded_program of(const std::function<void()>& body);

  void add_loop(const std::function<node_ptr()>& condition, std::int64_t at_most, const std::function<void()>& body);

  /// Adds the steps of another program.
  void add_program(const recorded_program& other, const relocation& places);

  void note_use(const storage_ptr& variable, const memory_ranges& ranges);
  void note_change(const storage_ptr& variable);

  void run(std::span<const node_ptr> roots, const options& how, storage* results) override;
  void run_to_host(const node_ptr& root, void* to) override;
  bool defers(const layout&, const view&) const override { return true; }
  void before_reading(const layout& element, const view& items) override;
  void before_overwriting(const layout& element, const view& items) override;
  void before_waiting() override;
  void expose(const void* address, bool is_taken) override;
  bool defers_wait() override { return true; }
  bool defers_check(const layout&, const view&) override { return true; }

 private:
  class level;
  using change = variable_log::change;

  void carry_out(std::vector<pending_write> writes, const char* reason) override;
  void make_stored(const block_ptr& placeholder) override { placeholder->is_stored = true; }
  void after_adding(const statement& added, const resolved& as) override;

  void check_device(device where);
  bool is_used(const storage_ptr& variable);
  void copy_back(const std::vector<change>& changes);
  std::vector<change> copy_back_or_hand_over(const variable_log& log);
  void add_slots(const variable_log& log, const std::vector<change>& handed_over);
  recorded_program finish(variable_log& log);

  recorded_program made_;
  std::vector<recorded_step>* steps_ = &made_.steps;  ///< Of the innermost loop.
  std::vector<variable_log*> logs_;                   ///< The body's, and then one for each open loop.
  std::set<block_ptr> used_blocks_;                   ///< Those from before the recording.
  bool has_endless_growth_ = false;                   ///< Whether a loop has a vector for which no room was enough.
};

}  // namespace fuselage::detail::jit
