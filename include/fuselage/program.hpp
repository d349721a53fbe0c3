// Fusion across statements, and programs that are recorded once and run many times. docs/programs.md is the manual.
#pragma once

#include <cstdint>
#include <functional>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/plan.hpp>
#include <fuselage/stream.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace fuselage {

namespace detail {

namespace jit {
class replayer;
}

void run_fused(const std::function<void()>& body);
void run_loop(const std::function<node_ptr()>& condition, std::int64_t at_most, const std::function<void()>& body);
std::shared_ptr<jit::replayer> record_body(const std::function<void()>& body);

}  // namespace detail

/// Calls `body`, and gives its result. Meanwhile this thread's evaluations, assignments and algorithms are deferred,
/// and planned together. Their result is that of running them in order.
template <class Body>
decltype(auto) fuse(Body&& body) {
  using result = std::invoke_result_t<Body&>;
  if constexpr (std::is_void_v<result>) {
    detail::run_fused(std::ref(body));
  } else if constexpr (std::is_reference_v<result>) {
    std::remove_reference_t<result>* given = nullptr;
    detail::run_fused([&] {
      result found = body();
      given = std::addressof(found);
    });
    return static_cast<result>(*given);
  } else {
    std::optional<std::remove_const_t<result>> given;
    detail::run_fused([&] { given.emplace(body()); });
    return std::remove_const_t<result>(*std::move(given));
  }
}

/// Inside `fuse`, runs the work that has been deferred so far. Call it before your own code uses memory through a
/// pointer that was taken before the scope. Elsewhere it does nothing.
void flush();

/// What `record` gives. Copies share one recording.
class program {
 public:
  /// It does nothing.
  program() = default;

  /// Runs on the vectors and scalars of its body, as they are now, and does not wait.
  void operator()() const;
  void operator()(const stream& on) const;

 private:
  friend detail::access;
  explicit program(std::shared_ptr<detail::jit::replayer> recorded) : recorded_(std::move(recorded)) {}
  const std::shared_ptr<detail::jit::replayer>& nodes() const { return recorded_; }

  std::shared_ptr<detail::jit::replayer> recorded_;
};

/// Calls `body` as `fuse` does, but runs nothing and changes no vector. The host may read no value inside it.
/// If it gives a vector a filtered length and also reads that vector, it is called again, to record any length.
template <class Body>
program record(Body&& body) {
  return detail::access::wrap<program>(detail::record_body([&] { static_cast<void>(body()); }));
}

/// `while (condition() && rounds++ < at_most) body();` on the device. The condition gives a single value, not a bool.
/// Both are called only to be recorded. Outside `record`, the loop is recorded and then run once.
template <class Condition, class Body>
void repeat_while(Condition&& condition, std::int64_t at_most, Body&& body) {
  constexpr bool is_single = detail::single<std::remove_cvref_t<std::invoke_result_t<Condition&>>>;
  static_assert(is_single,
                "fuselage: the condition of repeat_while gives a single value on the device, such as error > limit. "
                "Leave out its get(), and reduce a sequence with fl::any().");
  if constexpr (is_single)
    detail::run_loop([&] { return detail::node_as<bool>(condition()); }, at_most, [&] { static_cast<void>(body()); });
}

/// The program's kernels, in order. Those of a loop are listed once.
plan explain(const program& recorded);

/// As for an evaluation, but for all of the program's kernels.
std::int64_t precompile(const std::vector<std::string>& targets, const program& recorded);

}  // namespace fuselage
