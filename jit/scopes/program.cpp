// The public functions on recorded programs.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <fuselage/precompile.hpp>
#include <fuselage/program.hpp>

#include "jit/scopes/recording.hpp"
#include "jit/scopes/replayer.hpp"

namespace fuselage {
namespace {

std::vector<detail::evaluation_roots> evaluations_in(const program& recorded) {
  std::vector<detail::evaluation_roots> all;
  if (const auto& own = detail::access::nodes(recorded)) {
    for (const detail::jit::recorded_step& step : own->recorded().steps)
      each_evaluation(step, [&](const detail::jit::recorded_step& each) { all.push_back({each.effects, each.how}); });
  }
  return all;
}

}  // namespace

std::shared_ptr<detail::jit::replayer> detail::record_body(const std::function<void()>& body) {
  if (jit::scope* open = jit::scope::current()) open->flush("a program is recorded");
  auto made = std::make_shared<jit::replayer>(jit::recording::of(body));
  // Inside another recording, its vectors may have no memory.
  if (!is_recording()) made->prepare();
  return made;
}

void detail::run_loop(const std::function<node_ptr()>& condition, std::int64_t at_most,
                      const std::function<void()>& body) {
  if (at_most < 0) throw error(fmt::format("repeat_while is to take at most {} rounds. Give 0 or more.", at_most));
  if (jit::recording* open = jit::recording::current()) return open->add_loop(condition, at_most, body);
  record_body([&] { run_loop(condition, at_most, body); })->run(nullptr);
}

void program::operator()() const {
  if (recorded_) recorded_->run(nullptr);
}

void program::operator()(const stream& on) const {
  if (!recorded_) return;
  if (const std::optional<device> own = recorded_->recorded().where; own.value_or(on.where()) != on.where()) {
    throw error(
        fmt::format("a program on {0} is given a stream of {1}. Give it one of {0}, as fl::stream(handle, device).",
                    own->name(), on.where().name()));
  }
  recorded_->run(on.handle());
}

plan explain(const program& recorded) { return detail::explain(evaluations_in(recorded)); }

std::int64_t precompile(const std::vector<std::string>& targets, const program& recorded) {
  std::int64_t kernels = 0;
  for (const auto& [roots, how] : evaluations_in(recorded))
    kernels += detail::precompile(targets, roots.data(), roots.size(), how);
  return kernels;
}

}  // namespace fuselage
