// Functors in ordinary C++, with concrete types and native control flow. Their text is pasted into the kernel.
#pragma once

// A kernel sees these with all their overloads at global scope, and so must the host.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <fuselage/detail/call.hpp>
#include <fuselage/detail/callee.hpp>
#include <fuselage/detail/member_types.hpp>
#include <fuselage/detail/type_tree.hpp>
#include <fuselage/thread.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

// CUDA's headers keep these if they come later.
#ifndef __host__
#define __host__
#endif
#ifndef __device__
#define __device__
#endif
#ifndef __forceinline__
#define __forceinline__ inline
#endif
#ifndef __shared__
#define __shared__ static thread_local
#endif

/// `FUSELAGE_LAMBDA([](int v) { ... })` makes a functor of a lambda that captures nothing.
#define FUSELAGE_LAMBDA ::fuselage::detail::lambda_site{{__FILE__, __LINE__}}.FUSELAGE_DETAIL_LAMBDA

/// `FUSELAGE_FUNCTOR(Name, members...)` defines a struct with an operator(). Its data members are kernel arguments.
#define FUSELAGE_FUNCTOR typedef ::std::integral_constant<int, __LINE__> FUSELAGE_DETAIL_FUNCTOR

// Those two take no arguments themselves, or clang would give the line on which the text ends.
// The functor stands inside a class, which brings CUDA's names into scope for it alone.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define FUSELAGE_DETAIL_TEXT(...) #__VA_ARGS__
#define FUSELAGE_DETAIL_LAMBDA(...)                                                                          \
  make(                                                                                                      \
      [] {                                                                                                   \
        static_assert(::fuselage::detail::captures_nothing(#__VA_ARGS__),                                    \
                      "fuselage: FUSELAGE_LAMBDA takes a lambda that captures nothing. For values, write a " \
                      "FUSELAGE_FUNCTOR with members.");                                                     \
        struct fuselage_scope : ::fuselage::detail::cuda_names {                                             \
          static auto fuselage_lambda() { return __VA_ARGS__; }                                              \
          static auto fuselage_function() { return __PRETTY_FUNCTION__; }                                    \
        };                                                                                                   \
        return fuselage_scope{};                                                                             \
      }(),                                                                                                   \
      FUSELAGE_DETAIL_TEXT(__VA_ARGS__), #__VA_ARGS__)
#define FUSELAGE_DETAIL_FUNCTOR(Name, ...)                                                                            \
  fuselage_line_of_##Name;                                                                                            \
  struct fuselage_scope_of_##Name : ::fuselage::detail::cuda_names {                                                  \
    static auto fuselage_function() { return __PRETTY_FUNCTION__; }                                                   \
    struct Name {                                                                                                     \
      static const ::fuselage::detail::text_ptr& fuselage_text() {                                                    \
        static const auto text = ::fuselage::detail::make_macro_text(                                                 \
            ::fuselage::detail::text_form::members, #Name, FUSELAGE_DETAIL_TEXT(__VA_ARGS__), #__VA_ARGS__,           \
            {__FILE__, fuselage_line_of_##Name::value},                                                               \
            {fuselage_function(), ::std::is_signed_v<char>, &::fuselage::detail::find_member_types<Name>()});         \
        return text;                                                                                                  \
      }                                                                                                               \
      [[maybe_unused]] auto uses(const ::fuselage::detail::helper& fuselage_helper,                                   \
                                 ::std::string_view fuselage_name = {}) const {                                       \
        return ::fuselage::detail::source_functor<Name>(*this, fuselage_text()).uses(fuselage_helper, fuselage_name); \
      }                                                                                                               \
      __VA_ARGS__                                                                                                     \
    };                                                                                                                \
  };                                                                                                                  \
  using Name = fuselage_scope_of_##Name::Name
// NOLINTEND(bugprone-macro-parentheses)

namespace fuselage {

namespace detail {

struct cuda_names {
#ifndef __CUDACC__
#include <fuselage/detail/cuda_names.hpp>
#endif
};

/// Any source functor, as `uses` takes it.
struct helper {
  template <names_its_text F>
  helper(const F&) : text(F::fuselage_text()) {}
  template <class F>
  helper(const source_functor<F>& f) : text(f.text_) {}

  text_ptr text;
};

/// The calls that `fuselage::stl` makes, which go to the kernel whatever their arguments are.
struct source_access {
  template <class F, class... X>
  static auto record(const source_functor<F>& f, const X&... x) {
    if constexpr (std::is_invocable_v<F&, const plain_t<X>&...>) {
      return f.template record<call_signature::lead::nothing, std::invoke_result_t<F&, const plain_t<X>&...>>(x...);
    } else {
      static_assert(never<F>, "fuselage: the source functor cannot be called with these items. Check its parameters.");
      return val<refused>();
    }
  }

  /// Gives the values as the functor has left them.
  template <class References, class F, class... X>
  static auto record_changes(const source_functor<F>& f, const std::tuple<X...>& values) {
    const auto call = [&](const X&... x) {
      return f.template record<call_signature::lead::nothing, std::tuple<plain_t<X>...>, References>(x...);
    };
    return std::apply(call, values);
  }
};

template <class F>
class source_functor {
  static_assert(std::is_trivially_copy_constructible_v<F> && std::is_trivially_destructible_v<F> && alignof(F) <= 8,
                "fuselage: a FUSELAGE_FUNCTOR's members are numbers, pointers and plain structs, aligned to at most 8 "
                "bytes. For a vector or span, hold its data().");

  using lead = call_signature::lead;

  template <class... X>
  static constexpr bool takes = std::is_invocable_v<F&, X...>;

 public:
  source_functor(const F& f, text_ptr text) : f_(f), text_(std::move(text)) {}

  /// Brings in another source functor that this one calls. A FUSELAGE_LAMBDA needs the `name` that it is called by.
  source_functor uses(const helper& other, std::string_view name = {}) const {
    return {f_, with_helper(*text_, other.text, name)};
  }

  /// On the host, runs the functor as the host's compiler built it.
  template <class... X>
  requires(!(is_traced<X> || ...) && takes<X...>) auto operator()(X&&... x) const {
    F copy = f_;
    return copy(std::forward<X>(x)...);
  }

  template <element... X>
  requires((is_traced<X> || ...) && takes<const plain_t<X>&...>) auto operator()(const X&... x) const {
    return record<lead::nothing, std::invoke_result_t<F&, const plain_t<X>&...>>(x...);
  }

  template <element... X>
  requires takes < thread, const plain_t<X>
  &... > || takes<char*, const plain_t<X>&...> auto operator()(const traced_thread&, const X&... x) const {
    if constexpr (takes<thread, const plain_t<X>&...>) {
      return record<lead::thread, std::invoke_result_t<F&, thread, const plain_t<X>&...>>(x...);
    } else {
      return record<lead::shared_memory, std::invoke_result_t<F&, char*, const plain_t<X>&...>>(x...);
    }
  }

 private:
  friend helper;
  friend source_access;

  /// `References::pattern()`, if there is one, is the signature's `references`.
  template <lead First, class Result, class References = void, class... X>
  auto record(const X&... x) const {
    using T = std::remove_cvref_t<Result>;
    static_assert(!(has_opaque<T> || ... || has_opaque<plain_t<X>>),
                  "fuselage: a source functor knows only the structs that FUSELAGE_STRUCT was given. Write "
                  "FUSELAGE_STRUCT(Name, member, ...) at global scope, or use a __device__ functor.");
    static const call_signature& signature = *[] {
      constexpr bool is_passed = !std::is_empty_v<F> || !std::is_default_constructible_v<F>;
      auto* made = new call_signature{
          First, {tree_of<plain_t<X>>()...}, nullptr, nullptr, is_passed ? sizeof(F) : 0, alignof(F), nullptr};
      if constexpr (!std::is_void_v<References>) made->references = (new std::string(References::pattern()))->c_str();
      if constexpr (!std::is_void_v<T>) {
        made->element = layout_of<T>();
        if constexpr (element<T>) made->result = tree_of<T>();
      }
      return made;
    }();
    std::array<value_id, (forms_of<X>::leaves + ... + 0)> arguments{};
    [[maybe_unused]] auto next = arguments.begin();
    ((next = std::copy_n(flatten(x).begin(), forms_of<X>::leaves, next)), ...);
    [[maybe_unused]] const value_id first = trace_call(text_, signature, std::addressof(f_), arguments);
    if constexpr (element<T>) {
      return assemble_from<T>(first);
    } else if constexpr (!std::is_void_v<T>) {
      return refused{};
    }
  }

  F f_;
  text_ptr text_;
};

constexpr bool captures_nothing(std::string_view lambda) {
  return lambda.starts_with("[]") || lambda.starts_with("[ ]");
}

struct lambda_site {
  text_place at;

  /// Each lambda has a type of its own, and so a static of its own.
  template <class Scope>
  auto make(Scope, const char* expanded, const char* written) const {
    static const text_ptr text = make_macro_text(text_form::lambda, "", expanded, written, at,
                                                 {Scope::fuselage_function(), std::is_signed_v<char>});
    return source_functor<decltype(Scope::fuselage_lambda())>(Scope::fuselage_lambda(), text);
  }
};

template <class Signature>
struct only_in_kernels;
template <class Result, class... Parameter>
struct only_in_kernels<Result(Parameter...)> {
  Result operator()(Parameter...) const { refuse_host_call(); }
};

}  // namespace detail

/// The function `name`, which `text` defines along with whatever else it needs. Only kernels can call it.
template <class Signature>
detail::source_functor<detail::only_in_kernels<Signature>> cuda_function(std::string_view name, std::string_view text,
                                                                         detail::text_place at = {__builtin_FILE(),
                                                                                                  __builtin_LINE()}) {
  return {{}, detail::make_function_text(name, text, at)};
}

}  // namespace fuselage
