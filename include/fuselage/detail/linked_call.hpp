// Which functors are linked, and the typed side of a call: from pointers to cells to the functor's arguments.
#pragma once

#include <array>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/linked_entry.hpp>
#include <new>
#include <tuple>

namespace fuselage::detail {

template <class F>
concept has_fixed_parameters = std::is_function_v<std::remove_pointer_t<F>> || requires {
  &F::operator();
};

/// A struct that FUSELAGE_FUNCTOR defined. It is called through a `source_functor`.
template <class F>
concept names_its_text = requires {
  F::fuselage_text();
};

#if FUSELAGE_DETAIL_LINKS && defined(__CUDACC_EXTENDED_LAMBDA__)
template <class F>
inline constexpr bool is_device_lambda = __nv_is_extended_device_lambda_closure_type(F);
template <class F>
inline constexpr bool is_extended_lambda = is_device_lambda<F> || __nv_is_extended_host_device_lambda_closure_type(F);
/// The host's compiler sees the result of a `__device__` lambda only if that has a trailing return type.
template <class F>
inline constexpr bool hides_result =
    is_device_lambda<F> && !__nv_is_extended_device_lambda_with_preserved_return_type(F);
#else
template <class F>
inline constexpr bool is_device_lambda = false;
template <class F>
inline constexpr bool is_extended_lambda = false;
template <class F>
inline constexpr bool hides_result = false;
#endif

/// C++ cannot ask where a function may run. So a struct whose operator() is a template, and which might be meant for
/// tracing, is linked only where Fuselage stands in for Thrust.
template <class F>
constexpr bool is_linked_class() {
  if constexpr (!std::is_class_v<F> || names_its_text<F> || !(stands_in_for_thrust || has_fixed_parameters<F>)) {
    return false;
  } else {
    constexpr std::string_view name = type_name<F>();
    const bool is_standard_generic = name.starts_with("std::") && std::is_empty_v<F> && !has_fixed_parameters<F>;
    return !names_lambda(name) && !name.starts_with("fuselage::") && !is_standard_generic;
  }
}

/// A functor that a kernel calls as nvcc compiled it.
template <class F>
concept linked = can_link &&(is_extended_lambda<std::remove_cv_t<F>> || is_linked_class<std::remove_cv_t<F>>());

// An argument's shape is its element's type, or this for a tuple of references.
template <class... Shape>
struct references {};

// A call's result is an element's type, void, or one of these.
struct deduced {};
/// The functor's own result must be a T, since nobody has asked for a conversion.
template <class T>
struct assumed {};

template <class Shape>
struct cells_in {
  static constexpr std::size_t count = 1;
  static void list(std::vector<const layout*>& all) { all.push_back(layout_of<Shape>()); }
};
template <class... Shape>
struct cells_in<references<Shape...>> {
  static constexpr std::size_t count = (cells_in<Shape>::count + ... + 0);
  template <std::size_t I>
  static constexpr std::size_t before = [] {
    std::size_t total = 0;
    std::size_t place = 0;
    ((total += ++place <= I ? cells_in<Shape>::count : 0), ...);
    return total;
  }();
  static void list([[maybe_unused]] std::vector<const layout*>& all) { (cells_in<Shape>::list(all), ...); }
};

template <class X>
concept has_tuple_size = requires {
  std::tuple_size<X>::value;
};

/// `from` as a T. Tuples of two libraries, such as the standard one and libcu++, convert part by part.
template <class T, class From>
FUSELAGE_DETAIL_HD T converted_to(From&& from) {
  if constexpr (std::is_convertible_v<From, T>) {
    return static_cast<From&&>(from);
  } else if constexpr (has_tuple_size<T> && has_tuple_size<std::remove_cvref_t<From>>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using std::get;
      return T(detail::converted_to<std::tuple_element_t<I, T>>(get<I>(from))...);
    }
    (std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (std::is_constructible_v<T, From>) {
    return static_cast<T>(static_cast<From&&>(from));
  } else {
    T made{};
    made = static_cast<From&&>(from);
    return made;
  }
}

template <class T>
struct conversion_to {
  template <class From>
  FUSELAGE_DETAIL_HD T operator()(From& from) const {
    return detail::converted_to<T>(from);
  }
};

// An argument has `at`, which makes it from the call's cells.

template <class Shape, std::size_t First>
struct as_lvalue {
  FUSELAGE_DETAIL_HD static Shape& at(void* const* cells) { return *static_cast<Shape*>(cells[First]); }
};
template <class... Shape, std::size_t First>
struct as_lvalue<references<Shape...>, First> {
  template <std::size_t... I>
  FUSELAGE_DETAIL_HD static auto tied(void* const* cells, std::index_sequence<I...>) {
    using all = cells_in<references<Shape...>>;
    return std::tuple<decltype(as_lvalue<Shape, 0>::at(cells))...>(
        as_lvalue<Shape, First + all::template before<I>>::at(cells)...);
  }
  FUSELAGE_DETAIL_HD static auto at(void* const* cells) { return tied(cells, std::index_sequence_for<Shape...>{}); }
};

template <class Argument>
using argument_t = decltype(Argument::at(nullptr));

template <class Argument>
struct as_rvalue {
  using given = argument_t<Argument>;
  using type = std::conditional_t<std::is_reference_v<given>, std::remove_reference_t<given>&&, given>;
  FUSELAGE_DETAIL_HD static type at(void* const* cells) { return static_cast<type>(Argument::at(cells)); }
};

/// For a parameter that is another library's tuple.
template <class Argument>
struct as_any_tuple {
  void* const* cells;

  template <has_tuple_size T>
  FUSELAGE_DETAIL_HD operator T() const {
    auto&& parts = Argument::at(cells);
    return detail::converted_to<T>(parts);
  }
  FUSELAGE_DETAIL_HD static decltype(auto) at(void* const* cells) {
    if constexpr (is_product<std::remove_cvref_t<argument_t<Argument>>>) return as_any_tuple{cells};
    if constexpr (!is_product<std::remove_cvref_t<argument_t<Argument>>>) return Argument::at(cells);
  }
};

template <class Argument, std::size_t I>
struct as_part {
  FUSELAGE_DETAIL_HD static auto& at(void* const* cells) { return std::get<I>(Argument::at(cells)); }
};

template <class... Argument>
struct argument_list {};

template <class F, class... Argument>
concept takes_arguments = requires(F& f) {
  f(Argument::at(nullptr)...);
};

/// The last argument gives way to its parts.
template <class... Done, class Next, class... Rest>
auto spread_last(argument_list<Done...>, argument_list<Next, Rest...>) {
  using type = std::remove_cvref_t<argument_t<Next>>;
  if constexpr (sizeof...(Rest) > 0) {
    return spread_last(argument_list<Done..., Next>{}, argument_list<Rest...>{});
  } else if constexpr (is_product<type>) {
    return []<std::size_t... I>(std::index_sequence<I...>) { return argument_list<Done..., as_part<Next, I>...>{}; }
    (std::make_index_sequence<std::tuple_size_v<type>>{});
  } else {
    return argument_list<Done..., Next>{};
  }
}

/// The first form of the arguments that the functor takes.
template <class F, class... Argument>
auto arguments_for() {
  if constexpr (sizeof...(Argument) == 0 || takes_arguments<F, Argument...>) {
    return argument_list<Argument...>{};
  } else if constexpr (takes_arguments<F, as_rvalue<Argument>...>) {
    return argument_list<as_rvalue<Argument>...>{};
  } else if constexpr (takes_arguments<F, as_any_tuple<Argument>...>) {
    return argument_list<as_any_tuple<Argument>...>{};
  } else {
    return spread_last(argument_list<>{}, argument_list<Argument...>{});
  }
}

template <class F, class... Shape, std::size_t... I>
auto arguments_for(references<Shape...>, std::index_sequence<I...>) {
  return arguments_for<F, as_lvalue<Shape, cells_in<references<Shape...>>::template before<I>>...>();
}

template <class F, class... Shape>
using arguments_t = decltype(arguments_for<F>(references<Shape...>{}, std::index_sequence_for<Shape...>{}));

/// The value that a functor's result stands for: that of a reference, a `device_reference` or a tuple of those.
template <class Result>
struct value_in : std::type_identity<Result> {};
template <class Result>
requires is_reference_like<Result>
struct value_in<Result> : std::type_identity<typename Result::value_type> {
};
template <class... Part>
struct value_in<std::tuple<Part...>>
    : std::type_identity<std::tuple<typename value_in<std::remove_cvref_t<Part>>::type...>> {};

template <class F, class... Argument>
auto natural_result(argument_list<Argument...>) {
  static_assert(takes_arguments<F, Argument...>,
                "fuselage: the functor cannot be called with these items. Check its parameters.");
  return value_in<std::remove_cvref_t<decltype(std::declval<F&>()(Argument::at(nullptr)...))>>{};
}

template <class Result>
struct stored_result : std::type_identity<Result> {};
template <class T>
struct stored_result<assumed<T>> : std::type_identity<T> {};

template <class F, class Result, class... Shape>
struct linked_call {
  using result = typename stored_result<Result>::type;
  static constexpr std::size_t cells = cells_in<references<Shape...>>::count;

#if FUSELAGE_DETAIL_LINKS
  // The two differ only in that nvcc checks the first one's calls.
  template <class... Argument>
  __device__ static void call_on_device(F& f, void* to, void* const* given, argument_list<Argument...> list) {
    static_assert(
        std::is_same_v<Result, result> || std::is_same_v<result, typename decltype(natural_result<F>(list))::type>,
        "fuselage: the host cannot see what a __device__ lambda returns. Give it a trailing return type: "
        "[] __device__ (float v) -> int { ... }.");
    if constexpr (std::is_void_v<result>) static_cast<void>(f(Argument::at(given)...));
    if constexpr (!std::is_void_v<result>) ::new (to) result(detail::converted_to<result>(f(Argument::at(given)...)));
  }
#pragma nv_exec_check_disable
  template <class... Argument>
  __host__ __device__ static void call_on_host(F& f, void* to, void* const* given, argument_list<Argument...>) {
#ifndef __CUDA_ARCH__
    if constexpr (std::is_void_v<result>) {
      static_cast<void>(f(Argument::at(given)...));
    } else if constexpr (std::is_void_v<decltype(f(Argument::at(given)...))>) {
      f(Argument::at(given)...);  // On the host, a `__device__` function has no deduced result.
    } else {
      ::new (to) result(detail::converted_to<result>(f(Argument::at(given)...)));
    }
#endif
  }

  __device__ __forceinline__ static void on_device(void* functor, void* to, void* const* given) {
    call_on_device(*static_cast<F*>(functor), to, given, arguments_t<F, Shape...>{});
  }
  static void on_host(void* functor, void* to, void* const* given) {
    call_on_host(*static_cast<F*>(functor), to, given, arguments_t<F, Shape...>{});
  }
#else
  static linked_host_function on_host;
#endif

  static linked_description describe() {
    linked_description made{
        type_name<F>(), code_for<linked_call>(), nullptr, std::is_empty_v<F> ? 0 : sizeof(F), alignof(F), {}, nullptr};
    if constexpr (!is_device_lambda<F>) made.on_host = &linked_call::on_host;
    cells_in<references<Shape...>>::list(made.cells);
    if constexpr (!std::is_void_v<result>) made.result = layout_of<result>();
    return made;
  }
};

template <class F, class Result, class... Shape>
auto resolved_result() {
  if constexpr (!std::is_same_v<Result, deduced>) {
    return std::type_identity<Result>{};
  } else {
    static_assert(!hides_result<F>,
                  "fuselage: the host cannot see what a __device__ lambda returns. Give it a trailing return type: "
                  "[] __device__ (float v) -> int { ... }.");
    return natural_result<F>(arguments_t<F, Shape...>{});
  }
}

/// Traces a call with arguments of these shapes. The functor may change each cell that is not const.
template <class Result, class... Shape, class F, class... Cell>
auto trace_linked(const F& f, Cell&... cell) {
  using call = linked_call<F, typename decltype(resolved_result<F, Result, Shape...>())::type, Shape...>;
  static const linked_function& called = inspect_linked(call::describe());

  std::array<linked_leaf, (forms_of<Cell>::leaves + ... + 0)> leaves{};
  [[maybe_unused]] linked_leaf* next = leaves.data();
  (each_leaf(cell, [&](const traced_value& leaf) { *next++ = {&leaf, !std::is_const_v<Cell>}; }), ...);
  // On the host, a `__host__ __device__` lambda owns a copy of itself on the heap.
  std::shared_ptr<const F> owner;
  if constexpr (!std::is_trivially_destructible_v<F>) owner = std::make_shared<F>(f);
  [[maybe_unused]] const value_id first =
      trace_linked_call(called, owner ? owner.get() : std::addressof(f), owner, leaves);
  if constexpr (!std::is_void_v<typename call::result>) return assemble_from<typename call::result>(first);
}

/// The same on copies of values, traced or plain.
template <class Result, class F, class... X>
auto trace_linked_on(const F& f, const X&... x) {
  const std::tuple<const traced_t<X>...> cells{to_traced<plain_t<X>>(x)...};
  return std::apply([&](const auto&... cell) { return trace_linked<Result, plain_t<X>...>(f, cell...); }, cells);
}

}  // namespace fuselage::detail
