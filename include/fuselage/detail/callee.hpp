// The untyped part of a source functor: its text, and how one call passes its values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fuselage/detail/trace.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace fuselage::detail {

struct source_text;
struct type_tree;
using type_list = std::vector<const type_tree* (*)()>;
using text_ptr = std::shared_ptr<const source_text>;

enum class text_form : std::uint8_t { lambda, members, function, linked };

struct text_place {
  const char* file;
  int line;
};

/// What the host's compiler knows of the place where a macro's text stands.
struct text_context {
  const char* function;  ///< The __PRETTY_FUNCTION__ of a function there, which starts with the enclosing namespaces.
  bool is_char_signed;
  const type_list* member_types = nullptr;
};

/// A macro has its argument twice: with other macros `expanded`, and as `written`.
text_ptr make_macro_text(text_form form, const char* name, const char* expanded, const char* written, text_place at,
                         const text_context& context);
text_ptr make_function_text(std::string_view name, std::string_view text, text_place at);

/// `user`, with a functor that it calls. A lambda goes by `name`; the others have names of their own.
text_ptr with_helper(const source_text& user, const text_ptr& helper, std::string_view name);

[[noreturn]] void refuse_host_call();

struct call_signature {
  /// What a functor of a `kernel` is given before its values.
  enum class lead : std::uint8_t { nothing, thread, shared_memory };

  lead first;
  std::vector<const type_tree*> parameters;
  const type_tree* result;  ///< Null for void.
  const layout* element;    ///< Of the result.
  std::uint32_t size;       ///< Of the functor, if it is passed to the kernel; else 0.
  std::uint32_t alignment;

  /// If set, the functor is given references to its parameters, and the result is their tuple afterwards.
  /// Each `*` is one, and brackets make a tuple of references: "(*(**))" is the list of two arguments.
  const char* references;
};

/// Whether any leaf of an element differs in its bits between `before` and `after`.
value_id trace_bits_differ(const layout& element, const value_id* before, const value_id* after);

/// Gives the first of as many consecutive values as the result has leaves.
value_id trace_call(const text_ptr& text, const call_signature& signature, const void* functor,
                    std::span<const value_id> arguments);

}  // namespace fuselage::detail
