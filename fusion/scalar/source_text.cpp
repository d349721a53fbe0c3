#include "fusion/scalar/source_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fuselage/detail/type_tree.hpp>
#include <fuselage/error.hpp>
#include <locale>
#include <mutex>

namespace fuselage::detail {
namespace {

bool is_word_part(char c) { return std::isalnum(c, std::locale::classic()) || c == '_'; }

text_ptr with_key(source_text made) {
  std::string all = fmt::format("{} {} {} {}", static_cast<int>(made.form), made.name, made.text.size(), made.text);
  all += fmt::format(" {} {}", fmt::join(made.scope, "::"), made.is_in_function);
  for (const text_ptr& helper : made.helpers) all += fmt::format(" {}", fmt::join(helper->key, " "));
  made.key = fusion::digest_of(all);
  return std::make_shared<source_text>(std::move(made));
}

void check_name(std::string_view name) {
  if (!fusion::is_identifier(name))
    throw error(fmt::format("\"{}\" cannot name a function. Give the identifier by which it is called.", name));
}

struct struct_registry {
  std::mutex lock;
  type_list all;
};

struct_registry& known_structs() {
  static auto& registry = *new struct_registry;
  return registry;
}

}  // namespace

bool fusion::is_identifier(std::string_view word) {
  return !word.empty() && !std::isdigit(word[0], std::locale::classic()) &&
         std::all_of(word.begin(), word.end(), is_word_part);
}

bool fusion::mentions(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_part(text[at - 1])) && (end == text.size() || !is_word_part(text[end]))) return true;
  }
  return false;
}

bool fusion::mentions(const source_text& functor, std::string_view word) {
  return mentions(functor.text, word) ||
         std::any_of(functor.helpers.begin(), functor.helpers.end(),
                     [&](const text_ptr& helper) { return mentions(helper->text, word); });
}

std::vector<std::string> fusion::path_in(std::string_view name) {
  std::vector<std::string> path;
  for (std::size_t end = 0; end != std::string_view::npos; name.remove_prefix(std::min(end + 2, name.size()))) {
    end = name.find("::");
    std::string_view part = name.substr(0, end);
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    part = part.substr(0, part.find_last_not_of(' ') + 1);
    if (part.empty() || part == "{anonymous}" || part == "(anonymous namespace)" || part == "<unnamed>") continue;
    if (!is_identifier(part)) break;
    path.emplace_back(part);
    if (end == std::string_view::npos) break;
  }
  return path;
}

// The user's own macros mean nothing in a kernel, so they are expanded. But so is __shared__, to what the host needs.
text_ptr make_macro_text(text_form form, const char* name, const char* expanded, const char* written, text_place at,
                         const text_context& context) {
  // Such as "static auto b::f()::fuselage_scope::fuselage_function()".
  std::string_view around = context.function;
  around = around.substr(0, around.rfind("fuselage_scope"));
  around.remove_prefix(around.find("auto ") + 5);
  std::vector<std::string> scope = fusion::path_in(around);
  const std::size_t bracket = around.rfind('(');
  const bool is_in_function =
      form == text_form::lambda ||
      (bracket != std::string_view::npos && !around.substr(bracket).starts_with("(anonymous namespace)"));
  return with_key({form, name, fusion::mentions(written, "__shared__") ? written : expanded,
                   fmt::format("{}:{}", at.file, at.line), std::move(scope), is_in_function, context.is_char_signed,
                   context.member_types});
}

text_ptr make_function_text(std::string_view name, std::string_view text, text_place at) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  check_name(name);
  if (text.find('\0') != std::string_view::npos)
    throw error(fmt::format("the text of {} holds a zero byte. If it is from a file, save that as UTF-8.", name));
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  return with_key({text_form::function, std::string(name), std::string(text), fmt::format("{}:{}", at.file, at.line)});
}

text_ptr with_helper(const source_text& user, const text_ptr& helper, std::string_view name) {
  source_text named = *helper;
  if (named.form == text_form::lambda) {
    if (name.empty())
      throw error("a FUSELAGE_LAMBDA has no name in a kernel. Give the one by which it is called: f.uses(g, \"g\").");
    check_name(name);
    named.name = name;
  } else if (!name.empty() && name != named.name) {
    throw error(fmt::format("{} cannot be used as {}. Call it by its own name.", named.name, name));
  }

  source_text made = user;
  std::vector<text_ptr> needed = std::exchange(named.helpers, {});
  needed.push_back(with_key(std::move(named)));
  for (const text_ptr& next : needed) {
    if (std::none_of(made.helpers.begin(), made.helpers.end(),
                     [&](const text_ptr& known) { return known->key == next->key; }))
      made.helpers.push_back(next);
  }
  return with_key(std::move(made));
}

void refuse_host_call() {
  throw error(
      "a cuda_function is called on the host, which has only its text. Use FUSELAGE_LAMBDA for a functor that runs "
      "there too.");
}

bool register_struct(const type_tree* (*describe)()) {
  const std::scoped_lock held(known_structs().lock);
  known_structs().all.push_back(describe);
  return true;
}

std::vector<const type_tree*> fusion::registered_structs() {
  const std::scoped_lock held(known_structs().lock);
  std::vector<const type_tree*> trees;
  for (const auto describe : known_structs().all) trees.push_back(describe());
  return trees;
}

}  // namespace fuselage::detail
