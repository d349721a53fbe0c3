// Text for elements, sequences and tensors: `(1 (2.5 3))` for a tuple, `[1, 2, 3]` for a sequence, and
// `[[1, 2], [3, 4]]` for a tensor.
#pragma once

#include <fuselage/complex.hpp>
#include <fuselage/detail/lazy.hpp>
#include <istream>
#include <ostream>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>

namespace fuselage {

namespace detail {

/// A stream keeps these three characters, like its other settings.
enum class mark : std::uint8_t { open, close, delimiter };

inline long& setting_of(std::ios_base& stream, mark which) {
  static const std::array<int, 3> places{std::ios_base::xalloc(), std::ios_base::xalloc(), std::ios_base::xalloc()};
  return stream.iword(places[static_cast<int>(which)]);
}

inline char character_of(std::ios_base& stream, mark which) {
  const long set = setting_of(stream, which);
  return set != 0 ? static_cast<char>(set - 1) : "() "[static_cast<int>(which)];
}

struct mark_setter {
  mark which;
  char to;

  void apply(std::ios_base& stream) const { setting_of(stream, which) = static_cast<unsigned char>(to) + 1; }
  friend std::ostream& operator<<(std::ostream& out, mark_setter set) { return set.apply(out), out; }
  friend std::istream& operator>>(std::istream& in, mark_setter set) { return set.apply(in), in; }
};

template <class X>
inline constexpr bool is_array = std::is_array_v<X> && !std::is_same_v<std::remove_extent_t<X>, char>;
template <class X, std::size_t N>
inline constexpr bool is_array<std::array<X, N>> = true;

template <class X>
concept bracketed = is_product<X> || is_array<X> || is_complex<X> || reflected<X>;

/// std::int8_t and std::uint8_t, which a stream would take for characters.
template <class X>
concept byte_number = std::is_same_v<X, signed char> || std::is_same_v<X, unsigned char>;

template <class X, class Visit>
void each_part(X& x, const Visit& visit) {
  using bare = std::remove_const_t<X>;
  const auto visit_all = [&](auto&... part) { (visit(part), ...); };
  if constexpr (is_product<bare>) {
    std::apply(visit_all, x);
  } else if constexpr (is_complex<bare>) {
    std::apply(visit_all, complex_access::parts(x));
  } else if constexpr (reflected<bare>) {
    with_members(x, visit_all);
  } else {
    for (auto& item : x) visit(item);
  }
}

/// Streams have no operator for these. Always in decimal.
template <wide_integer T>
std::string wide_text(T x) {
  const bool is_negative = x < 1 && x != 0;
  auto magnitude = is_negative ? -static_cast<__uint128_t>(x) : static_cast<__uint128_t>(x);
  std::string text;
  do text.insert(text.begin(), static_cast<char>('0' + magnitude % 10));
  while ((magnitude /= 10) != 0);
  return is_negative ? '-' + text : text;
}

/// Whether a stream takes the enum, other than as a character.
template <class E>
concept streamed_enum = (sizeof(E) > 1 || !std::is_convertible_v<E, int>)&&requires(std::ostream& out, E e) {
  out << e;
};

/// `FromDevice` says that a `char*` is an address that the host may not be able to read, and so no string.
template <bool FromDevice = false, class X>
void write_item(std::ostream& out, const X& x) {
  if constexpr (bracketed<X>) {
    out << character_of(out, mark::open);
    bool is_first = true;
    each_part(x, [&](const auto& part) {
      if (!std::exchange(is_first, false)) out << character_of(out, mark::delimiter);
      detail::write_item<FromDevice>(out, part);
    });
    out << character_of(out, mark::close);
  } else if constexpr (byte_number<X>) {
    out << +x;
  } else if constexpr (std::is_enum_v<X> && !streamed_enum<X>) {
    out << +static_cast<stored_t<X>>(x);
  } else if constexpr (wide_integer<X>) {
    out << wide_text(x);
  } else if constexpr (cuda_narrow<X>) {
    out << convert_number<float>(x);
  } else if constexpr (FromDevice && std::is_pointer_v<X>) {
    out << std::bit_cast<const void*>(x);
  } else {
    out << x;
  }
}

/// A width pads the whole element.
template <class X, bool FromDevice = false>
std::ostream& write_padded(std::ostream& out, const X& x) {
  if (out.width() == 0) return detail::write_item<FromDevice>(out, x), out;
  std::ostringstream text;
  text.copyfmt(out);
  text.width(0);
  detail::write_item<FromDevice>(text, x);
  return out << text.str();
}

/// `write_next` writes one item.
template <class WriteNext>
void write_rows(std::ostream& out, std::span<const std::int64_t> extents, const WriteNext& write_next) {
  if (extents.empty()) return write_next();
  out << '[';
  for (std::int64_t i = 0; i < extents[0]; ++i) {
    out << (i == 0 ? "" : ", ");
    detail::write_rows(out, extents.subspan(1), write_next);
  }
  out << ']';
}

inline bool is_space(const std::istream& in, int next) {
  return next != std::char_traits<char>::eof() && std::isspace(static_cast<char>(next), in.getloc());
}

/// White space may stand around any mark, and any white space stands for a mark that is some.
inline void read_mark(std::istream& in, mark which) {
  const auto wanted = static_cast<unsigned char>(character_of(in, which));
  const bool is_blank = is_space(in, wanted);
  if (is_blank && which == mark::close) return;
  const bool follows_space = is_space(in, in.peek());
  in >> std::ws;
  if (is_blank ? which == mark::delimiter && !follows_space : in.peek() != wanted)
    return in.setstate(std::ios::failbit);
  if (!is_blank) in.get();
}

/// Ends at white space or at a mark.
inline void read_word(std::istream& in, std::string& word) {
  word.clear();
  for (int next = in.peek(); in.good() && !is_space(in, next); next = in.peek()) {
    const auto letter = static_cast<char>(next);
    if (letter == character_of(in, mark::close) || letter == character_of(in, mark::delimiter)) break;
    word += static_cast<char>(in.get());
  }
  if (word.empty()) in.setstate(std::ios::failbit);
}

template <class X>
void read_item(std::istream& in, X& x) {
  if (!(in >> std::ws)) return;
  if constexpr (bracketed<X>) {
    read_mark(in, mark::open);
    bool is_first = true;
    each_part(x, [&](auto& part) {
      if (!std::exchange(is_first, false)) read_mark(in, mark::delimiter);
      detail::read_item(in, part);
    });
    read_mark(in, mark::close);
  } else if constexpr (std::is_same_v<X, std::string>) {
    read_word(in, x);
  } else if constexpr (byte_number<X> || narrow<X>) {
    std::conditional_t<narrow<X>, double, int> wide{};
    in >> wide;
    x = convert_number<X>(wide);
    if (narrow<X> ? fuselage::isinf(x) : convert_number<decltype(wide)>(x) != wide) in.setstate(std::ios::failbit);
  } else if constexpr (std::is_enum_v<X> && !requires { in >> x; }) {
    std::conditional_t<std::is_same_v<stored_t<X>, char>, signed char, stored_t<X>> whole{};
    detail::read_item(in, whole);
    x = static_cast<X>(whole);
  } else if (std::is_unsigned_v<X> && !std::is_same_v<X, char> && in.peek() == '-') {
    in.setstate(std::ios::failbit);  // The stream would wrap it.
  } else {
    in >> x;
  }
}

template <class X>
struct owned : std::type_identity<X> {};
template <class... X>
struct owned<std::tuple<X...>> : std::type_identity<std::tuple<std::remove_reference_t<X>...>> {};

template <class X>
std::istream& read_whole(std::istream& in, X& x) {
  typename owned<X>::type read = x;
  detail::read_item(in, read);
  if (in) x = std::move(read);
  return in;
}

}  // namespace detail

/// `using namespace fl::tuple_io` gives std::tuple and std::pair their stream operators.
namespace tuple_io {

/// Each lasts until it is set again, and also applies to the items of a sequence.
inline detail::mark_setter set_open(char bracket) { return {detail::mark::open, bracket}; }
inline detail::mark_setter set_close(char bracket) { return {detail::mark::close, bracket}; }
inline detail::mark_setter set_delimiter(char delimiter) { return {detail::mark::delimiter, delimiter}; }

template <class X>
requires detail::is_product<X> std::ostream& operator<<(std::ostream& out, const X& x) {
  return detail::write_padded(out, x);
}

/// Malformed input sets failbit, and leaves `x` as it was.
template <class X>
requires detail::is_product<std::remove_reference_t<X>> std::istream& operator>>(std::istream& in, X&& x) {
  return detail::read_whole(in, x);
}

}  // namespace tuple_io

template <class T>
std::ostream& operator<<(std::ostream& out, const complex<T>& z) {
  return detail::write_padded(out, z);
}

template <class X>
requires detail::is_complex<X> ||(detail::narrow<X> && !detail::cuda_narrow<X>)std::istream& operator>>(
    std::istream& in, X& x) {
  return detail::read_whole(in, x);
}

/// Evaluates, waits and prints. A width pads each item.
template <detail::lazy X>
std::ostream& operator<<(std::ostream& out, const X& x) {
  if constexpr (detail::single<X>) {
    return detail::write_padded<detail::value_t<X>, true>(out, x.get());
  } else {
    const auto items = x.to_host();
    std::array<std::int64_t, detail::axes_of<X>> extents{std::ssize(items)};
    if constexpr (detail::any_tensor<X>) extents = x.shape().extents;
    std::size_t next = 0;
    detail::write_rows(out, extents, [&, width = out.width(0)] {
      out.width(width);
      detail::write_padded<detail::value_t<X>, true>(out, items[next++]);
    });
    return out;
  }
}

}  // namespace fuselage
