// Structs as elements.
#pragma once

#include <boost/hana/adapt_struct.hpp>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/mirror.hpp>
#include <fuselage/detail/type_tree.hpp>

/// Makes a struct an element type. Write it at global scope, with the struct's qualified name and all its members
/// (39 at most). A functor then receives a struct with the same member names. It also adapts the struct for Hana.
#define FUSELAGE_STRUCT(Name, ...)                                                                     \
  BOOST_HANA_ADAPT_STRUCT(::Name, __VA_ARGS__);                                                        \
  namespace fuselage::detail {                                                                         \
  template <>                                                                                          \
  inline void name_every_member_in_FUSELAGE_STRUCT(::Name& fuselage_plain) {                           \
    [[maybe_unused]] auto& [__VA_ARGS__] = fuselage_plain;                                             \
  }                                                                                                    \
  template <>                                                                                          \
  struct declared_members<::Name> {                                                                    \
    static constexpr void visit(auto& fuselage_plain, const auto& fuselage_visit) {                    \
      auto& [__VA_ARGS__] = fuselage_plain;                                                            \
      fuselage_visit(__VA_ARGS__);                                                                     \
    }                                                                                                  \
  };                                                                                                   \
  template <class FuselagePlain>                                                                       \
  struct mirror<::Name, FuselagePlain> {                                                               \
    FUSELAGE_DETAIL_MIRROR(#Name, __VA_ARGS__)                                                         \
  };                                                                                                   \
  template <class FuselagePlain>                                                                       \
  requires(!::fuselage::detail::plain_aggregate<FuselagePlain>) struct mirror<::Name, FuselagePlain> { \
    FUSELAGE_DETAIL_MIRROR(#Name, __VA_ARGS__)                                                         \
    mirror() = default;                                                                                \
    template <class... FuselageGiven>                                                                  \
    requires ::fuselage::detail::member_values<FuselagePlain, FuselageGiven...>                        \
    explicit(sizeof...(FuselageGiven) == 1) mirror(const FuselageGiven&... fuselage_given) {           \
      ::fuselage::detail::construct_mirror(*this, fuselage_given...);                                  \
    }                                                                                                  \
  };                                                                                                   \
  }                                                                                                    \
  BOOST_HANA_ADAPT_STRUCT(::fuselage::detail::mirror<::Name>, __VA_ARGS__);                            \
  template <>                                                                                          \
  inline const bool fuselage::detail::is_registered<::Name> =                                          \
      ::fuselage::detail::register_struct(::fuselage::detail::tree_of<::Name>)

#define FUSELAGE_DETAIL_MIRROR(name, ...)                                        \
  static constexpr const char* fuselage_name = name;                             \
  static constexpr const char* fuselage_file = __FILE__;                         \
  FUSELAGE_DETAIL_RESCAN(FUSELAGE_DETAIL_MEMBERS(__VA_ARGS__, ))                 \
  mirror& operator=(const FuselagePlain& fuselage_plain) {                       \
    return *this = ::fuselage::detail::to_traced<FuselagePlain>(fuselage_plain); \
  }

// Each scan of the text declares one more member. Boost.Preprocessor's loops take no variable arguments under nvcc.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `member`
#define FUSELAGE_DETAIL_MEMBERS(member, ...)                                      \
  ::fuselage::detail::traced_t<decltype(FuselagePlain::member)> member =          \
      ::fuselage::detail::initial_value<FuselagePlain, &FuselagePlain::member>(); \
  __VA_OPT__(FUSELAGE_DETAIL_NEXT FUSELAGE_DETAIL_BRACKETS(__VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)
#define FUSELAGE_DETAIL_NEXT() FUSELAGE_DETAIL_MEMBERS
#define FUSELAGE_DETAIL_BRACKETS ()
#define FUSELAGE_DETAIL_RESCAN(...) \
  FUSELAGE_DETAIL_SCAN_15(FUSELAGE_DETAIL_SCAN_15(FUSELAGE_DETAIL_SCAN_15(__VA_ARGS__)))
#define FUSELAGE_DETAIL_SCAN_15(...) FUSELAGE_DETAIL_SCAN_7(FUSELAGE_DETAIL_SCAN_7(__VA_ARGS__))
#define FUSELAGE_DETAIL_SCAN_7(...) FUSELAGE_DETAIL_SCAN_3(FUSELAGE_DETAIL_SCAN_3(__VA_ARGS__))
#define FUSELAGE_DETAIL_SCAN_3(...) FUSELAGE_DETAIL_SCAN(FUSELAGE_DETAIL_SCAN(__VA_ARGS__))
#define FUSELAGE_DETAIL_SCAN(...) __VA_ARGS__

namespace fuselage {

namespace detail {

/// A member left out would be lost in every copy. Binding the names fails to compile then, inside this function.
template <class S>
void name_every_member_in_FUSELAGE_STRUCT(S&);  // NOLINT(readability-identifier-naming): it is read in an error

}  // namespace detail

/// Builds a reflected struct from its members, in the order given to FUSELAGE_STRUCT.
template <class S, detail::element... Member>
auto make(const Member&... member) {
  static_assert(detail::reflected<S>, "fuselage: fl::make needs FUSELAGE_STRUCT(Name, member, ...) at global scope.");
  constexpr bool traced = (detail::forms_of<Member>::has_val || ...);
  std::conditional_t<traced, detail::mirror<S>, S> result{};
  detail::with_members(result, [&]<class... Target>(Target&... target) {
    static_assert(detail::same_shape<std::tuple<detail::plain_t<Target>...>, std::tuple<detail::plain_t<Member>...>>,
                  "fuselage: fl::make takes one value for each member, in the order given to FUSELAGE_STRUCT.");
    if constexpr (traced) {
      ((target = detail::to_traced<Target>(member)), ...);
    } else {
      (detail::assign_plain(target, member), ...);
    }
  });
  return result;
}

}  // namespace fuselage
