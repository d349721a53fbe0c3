// Control flow for traced functors. On host values each of these is the plain C++ construct.
#pragma once

#include <fuselage/detail/call.hpp>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/detail/narrowing.hpp>
#include <fuselage/expr.hpp>

namespace fuselage {

namespace detail {

template <class T>
traced_t<T> either(value_id condition, const leaf_ids<T>& a, const leaf_ids<T>& b) {
  const layout& element = *layout_of<T>();
  return assemble<T>(
      [&](std::uint32_t leaf) { return trace_op(op::select, element.fields[leaf].of, condition, a[leaf], b[leaf]); });
}

struct selector {
  template <class Condition, class A, class B>
  auto operator()(const Condition& condition, const A& a, const B& b) const {
    if constexpr (captures_scalar<Condition, A, B>) {
      return (*this)(captured(condition), captured(a), captured(b));
    } else if constexpr (lazy<Condition> || lazy<A> || lazy<B>) {
      return lift("select", *this, condition, a, b);
    } else if constexpr (!same_shape<A, B>) {
      static_assert(never<A>, "fuselage: both sides of fl::select must have the same shape.");
      return a;
    } else {
      using T = common_t<A, B>;
      if constexpr (is_val<Condition> || forms_of<A>::has_val || forms_of<B>::has_val) {
        const value_id test = value_as<bool>(condition);
        const auto first = flatten(to_traced<T>(a));
        return either<T>(test, first, flatten(to_traced<T>(b)));
      } else {
        return condition ? convert<T, false>(a) : convert<T, false>(b);
      }
    }
  }
};

/// Traces `side` under a guard, and gives the leaves of its result as a T.
template <class T, class Side>
auto guarded(value_id condition, const Side& side) {
  open_region(op::guard, condition);
  if constexpr (std::is_void_v<T>) {
    side();
    close_region();
  } else {
    const auto ids = flatten(to_traced<T>(side()));
    close_region();
    return ids;
  }
}

/// Like `call_on`, but under the number rule of the functor that it is part of.
template <class F, class State>
auto call_nested(const F& f, const State& state) {
  if constexpr (names_its_text<F> || linked<F>) {
    return call_on(f, state);
  } else if constexpr (spreads<F, State>) {
    return std::apply(f, state);
  } else {
    return f(state);
  }
}

/// Asks no more than it must, as a traced functor need not compile for plain numbers.
template <class State, class Condition, class Step, class T = plain_t<State>>
constexpr bool loops_on_host() {
  if constexpr (!forms_of<State>::has_val) {
    if constexpr (!is_val<decltype(call_nested(std::declval<Condition>(), std::declval<T>()))>) {
      return !forms_of<decltype(call_nested(std::declval<Step>(), std::declval<T>()))>::has_val;
    }
  }
  return false;
}

template <class T, class Condition, class Step>
traced_t<T> trace_loop(leaf_ids<T> variables, const Condition& condition, const Step& step) {
  const layout& element = *layout_of<T>();
  for (std::size_t i = 0; i < variables.size(); ++i)
    variables[i] = trace_op(op::variable, element.fields[i].of, variables[i]);
  const auto read = [&](std::uint32_t leaf) { return trace_op(op::read, element.fields[leaf].of, variables[leaf]); };

  using Next = decltype(call_nested(step, std::declval<traced_t<T>>()));
  static_assert(same_shape<T, Next>,
                "fuselage: the step of fl::loop returns the next state, in the shape of the first.");
  check_no_leaf_is_lost<T, Next>();
  // A step whose result does not fit the state ends the loop, which might otherwise never end.
  constexpr bool may_narrow = differ_in_types<T, Next>;
  const value_id fits = may_narrow ? trace_op(op::variable, type::boolean, trace_constant(type::boolean, 1)) : no_value;
  const auto has_fitted = [&] { return trace_op(op::read, type::boolean, fits); };

  open_region(op::loop);
  const auto state = assemble<T>(read);
  const value_id goes_on = value_as<bool>(call_nested(condition, state));
  trace_op(op::exit_unless, type::none,
           may_narrow ? trace_op(op::logical_and, type::boolean, goes_on, has_fitted()) : goes_on);
  const auto stepped = to_traced<plain_t<Next>>(call_nested(step, state));
  const auto next = flatten(to_traced<T>(stepped));
  const value_id survives = may_narrow ? trace_survives(narrowing::loop_state, flatten(stepped), next) : no_value;
  if (survives != no_value) trace_op(op::assign, type::none, fits, survives);
  for (std::size_t i = 0; i < variables.size(); ++i) trace_op(op::assign, type::none, variables[i], next[i]);
  close_region();
  if (survives != no_value) trace_narrowing_check(narrowing::loop_state, has_fitted());
  return assemble<T>(read);
}

}  // namespace detail

/// `condition ? a : b`, with both sides evaluated. Also takes sequences.
inline constexpr detail::selector select;

/// `condition ? then() : otherwise()`, with only one side evaluated. The sides may return nothing.
template <detail::leaf Condition, class Then, class Otherwise>
auto branch(const Condition& condition, const Then& then, const Otherwise& otherwise) {
  using namespace detail;
  using A = decltype(then());
  using B = decltype(otherwise());
  if constexpr (std::is_void_v<A> && std::is_void_v<B>) {
    if constexpr (is_val<Condition>) {
      const value_id test = value_as<bool>(condition);
      guarded<void>(test, then);
      guarded<void>(trace_op(op::logical_not, type::boolean, test), otherwise);
    } else {
      condition ? then() : otherwise();
    }
  } else if constexpr (!same_shape<A, B>) {
    static_assert(never<A>, "fuselage: both sides of fl::branch must return values of the same shape, or nothing.");
    return refused{};
  } else if constexpr (is_val<Condition>) {
    using T = common_t<A, B>;
    const value_id test = value_as<bool>(condition);
    const auto first = guarded<T>(test, then);
    return either<T>(test, first, guarded<T>(trace_op(op::logical_not, type::boolean, test), otherwise));
  } else {
    using T = common_t<A, B>;
    constexpr bool traced = forms_of<A>::has_val || forms_of<B>::has_val;
    return condition ? convert<T, traced>(then()) : convert<T, traced>(otherwise());
  }
}

/// `if (condition) then();`
template <detail::leaf Condition, class Then>
void branch(const Condition& condition, const Then& then) {
  fuselage::branch(condition, then, [] {});
}

/// `while (condition(state)) state = step(state);` and gives the last state, which keeps the type of the first.
/// A step whose result does not fit that type is an error.
template <detail::element State, class Condition, class Step>
auto loop(const State& first, const Condition& condition, const Step& step) {
  using namespace detail;
  using T = plain_t<State>;
  if constexpr (!loops_on_host<State, Condition, Step>()) {
    return trace_loop<T>(flatten(first), condition, step);
  } else {
    T state = convert<T, false>(first);
    while (call_nested(condition, state))
      state = convert_checked<T, false>(narrowing::loop_state, call_nested(step, state));
    return state;
  }
}

}  // namespace fuselage
