// Launches whose arguments are all known, to be run many times.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "jit/devices.hpp"

namespace fuselage::detail::jit {

struct device_command {
  using words = boost::container::small_vector<std::uint64_t, 32>;

  struct launch {
    bool may_fault() const { return lowered->argument_for(fusion::argument::role::fault) != fusion::none; }

    /// The arguments, with `fault` as the address to which the kernel reports errors.
    words arguments_with(void* fault) const;

    const fusion::kernel* lowered;
    void* code;
    std::vector<std::uint64_t> arguments;
    fusion::launch_shape shape;
  };

  struct clear {
    void* to;
    std::size_t bytes;
  };

  /// `body` computes the condition anew. An error ends the loop.
  struct loop {
    const void* condition;
    std::int64_t at_most;
    void* rounds;  ///< Room for the device to count them.
    std::vector<device_command> body;
  };

  std::variant<launch, clear, loop> what;
};

/// Commands, and the temporaries that they use.
class command_list final : public launcher {
 public:
  explicit command_list(device_state& state) : state_(state) {}

  device_state& state() const { return state_; }
  fusion::machine machine() const override { return state_.engine->machine(); }

  /// Memory that is given back serves later commands, and stays the list's.
  std::shared_ptr<void> allocate(std::size_t bytes) override;
  std::shared_ptr<void> scratch(scratch_kind kind, std::size_t bytes) override;
  void zero(void* to, std::size_t bytes) override;
  void launch(const fusion::kernel& lowered, void* code, std::byte* arguments,
              const fusion::launch_shape& shape) override;

  /// The commands until the matching `close_loop` are the body.
  void open_loop(const void* condition, std::int64_t at_most);
  void close_loop();

  /// Call it after the last command.
  void finish();

  /// Runs them on the calling thread's stream. Gives the slot in which errors will be, if there can be any.
  slot_pool::slot run();

 private:
  void* keep(std::size_t bytes);
  void run_one_by_one(const std::vector<device_command>& commands, void* fault);

  device_state& state_;
  std::vector<device_command> commands_;
  std::vector<std::vector<device_command>*> open_{&commands_};
  std::vector<std::pair<std::shared_ptr<void>, std::size_t>> memory_;
  std::multimap<std::size_t, void*> unused_;
  std::int64_t launches_ = 0;
  bool may_fault_ = false;
  bool has_loop_ = false;
  void* loop_fault_ = nullptr;
  std::unique_ptr<command_graph> graph_;
};

}  // namespace fuselage::detail::jit
