// Runs a recorded program on the memory that its variables have now.
#pragma once

#include <boost/container/small_vector.hpp>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/commands.hpp"
#include "jit/scopes/recorded.hpp"

namespace fuselage::detail::jit {

class replayer {
 public:
  explicit replayer(recorded_program recorded);

  const recorded_program& recorded() const { return recorded_; }

  /// Plans and compiles it, and lays out its temporaries.
  void prepare();

  void run(CUstream_st* on);

 private:
  /// What the steps do with a slot.
  struct slot_use {
    bool is_read = false;  ///< Before the program has overwritten it.
    bool is_written = false;
    bool is_overwritten = false;
    std::uint64_t reach = 0;  ///< The bytes from its start that they touch.
  };

  /// The slots' storages in one run.
  struct binding {
    boost::container::small_vector<storage*, 8> of_slot;
    std::list<std::pair<std::size_t, storage>> fresh;  ///< For slots whose variables have no memory that suits.
  };

  struct instance {
    std::vector<void*> made_for;  ///< The device's state, and the slots' addresses.
    std::unique_ptr<command_list> commands;
  };

  void survey(const recorded_step& step, std::size_t top_step);
  binding bind() const;
  relocation places_in(const binding& bound) const;
  command_list& commands_for(const binding& bound);
  void pass_on_errors(const binding& bound, slot_pool::slot report, deferred_errors& errors) const;
  void hand_over(binding& bound) const;
  void run_in_recording();

  const recorded_program recorded_;
  std::vector<slot_use> uses_;

  struct lifetime {
    block_ptr temporary;
    std::size_t first_step;
    std::size_t last_step;
  };
  std::vector<lifetime> temporaries_;

  std::mutex lock_;
  std::list<instance> instances_;  ///< The last used first.
};

}  // namespace fuselage::detail::jit
