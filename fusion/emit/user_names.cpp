#include "fusion/emit/user_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fusion/scalar/tokens.hpp"

namespace fuselage::detail::fusion {
namespace {

using name_path = std::vector<std::string>;
using tree_list = std::vector<const type_tree*>;

/// A type that is local to a function has only its own name.
name_path path_of(const type_tree& type) {
  name_path path = path_in(type.name);
  const std::string own = short_name(type);
  if (path.empty() || path.back() != own) return {own};
  return path;
}

/// Adds the structs and enums that `type` is made of or points at. `is_deep` also goes into the members of structs.
void add_named_types(const type_tree& type, bool is_deep, tree_list& found) {
  if (std::count(found.begin(), found.end(), &type) != 0) return;
  const bool is_named = is_declared(type) || type.is == type_tree::form::unknown;
  if (is_named) found.push_back(&type);
  if (is_named && !is_deep) return;
  if (type.target != nullptr) add_named_types(*type.target(), is_deep, found);
  for (const type_tree::part& each : type.parts) add_named_types(*each.type, is_deep, found);
}

tree_list ending_with(const tree_list& types, const name_path& end) {
  tree_list found;
  std::copy_if(types.begin(), types.end(), std::back_inserter(found), [&](const type_tree* type) {
    const name_path path = path_of(*type);
    return path.size() >= end.size() && std::equal(end.rbegin(), end.rend(), path.rbegin());
  });
  return found;
}

class name_binder {
 public:
  name_binder(const source_text& functor, const tree_list& signature, bool is_helper)
      : functor_(functor), tokens_(tokens_of(functor.text)), is_generic_(is_helper) {
    for (const type_tree* type : signature) add_named_types(*type, false, of_signature_);
    if (functor.member_types != nullptr) {
      for (const auto describe : *functor.member_types) add_named_types(*describe(), false, of_members_);
    }
    for (const tree_list* list : {&of_signature_, &of_members_}) {
      for (const type_tree* type : *list) add_named_types(*type, true, related_);
    }
    all_ = related_;
    for (const type_tree* record : registered_structs()) add_named_types(*record, true, all_);
    std::erase_if(all_, [](const type_tree* type) { return !is_declared(*type); });

    for (std::size_t k = 0; k < tokens_.size(); ++k) {
      const std::string_view word = tokens_[k].text;
      const std::string_view before = text_at(tokens_, k - 1);
      const std::string_view after = text_at(tokens_, k + 1);
      if (before == "::") qualified_words_.insert(word);
      is_generic_ |= word == "template" || (word == "]" && after == "<") ||
                     (word == "auto" && (before == "(" || before == "," || before == "const"));
      const bool introduces = before == "struct" || before == "class" || before == "enum" || before == "using";
      if (introduces && (after == "{" || after == ":" || after == "=")) own_words_.insert(word);
    }
  }

  name_bindings bind() && {
    for (const bool of_enumerators : {false, true}) {
      for (std::size_t k = 0; k < tokens_.size(); ++k) {
        if (starts_name(k)) of_enumerators ? bind_enumerator(k) : bind_type(k);
      }
    }
    std::sort(bound_.qualified_names.begin(), bound_.qualified_names.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    return std::move(bound_);
  }

 private:
  /// Whether the name at `k` follows a `::` that stands for the global namespace.
  bool is_global(std::size_t k) const {
    static const std::set<std::string_view> keywords{"return", "const", "constexpr", "static", "typename", "typedef",
                                                     "using",  "else",  "case",      "inline", "struct",   "friend"};
    const std::string_view before = text_at(tokens_, k - 2);
    return text_at(tokens_, k - 1) == "::" && before != ">" &&
           (k < 2 || !tokens_[k - 2].is_word() || keywords.contains(before));
  }

  bool starts_name(std::size_t k) const {
    const std::string_view before = text_at(tokens_, k - 1);
    const bool is_member = before == "." || (before == "->" && text_at(tokens_, k - 2) != ")");
    return tokens_[k].is_word() && !is_member && (before != "::" || is_global(k)) &&
           (!own_words_.contains(tokens_[k].text) || is_global(k));
  }

  name_path name_at(std::size_t k) const {
    name_path name{std::string(tokens_[k].text)};
    for (; text_at(tokens_, k + 1) == "::" && k + 2 < tokens_.size() && tokens_[k + 2].is_word(); k += 2)
      name.emplace_back(tokens_[k + 2].text);
    return name;
  }

  void record(std::size_t k, const name_path& name, const type_tree* type) {
    if (name.size() == 1 && !is_global(k)) {
      bound_.plain_names.emplace(name[0], type);
    } else {
      const char* first = tokens_[k - is_global(k)].text.data();
      const std::string_view last = tokens_[k + 2 * (name.size() - 1)].text;
      bound_.qualified_names.push_back({static_cast<std::size_t>(first - functor_.text.data()),
                                        static_cast<std::size_t>(last.data() + last.size() - first), type,
                                        name.back()});
    }
    typed_.insert(k);
    add_named_types(*type, true, related_);
  }

  /// The candidate whose whole path is `name` within the first `depth` of the functor's scopes.
  const type_tree* within_scope(const tree_list& candidates, const name_path& name, std::size_t depth) const {
    name_path whole(functor_.scope.begin(), functor_.scope.begin() + static_cast<std::ptrdiff_t>(depth));
    whole.insert(whole.end(), name.begin(), name.end());
    tree_list found = candidates;
    std::erase_if(found, [&](const type_tree* type) { return path_of(*type) != whole; });
    // Each file's anonymous namespace may have its own.
    if (found.size() > 1)
      std::erase_if(found, [&](auto* type) { return !functor_.place.starts_with(std::string(type->file) + ':'); });
    return found.size() == 1 ? found[0] : nullptr;
  }

  /// Null if the name may mean several types. It may also be a type that is no element.
  const type_tree* meaning_of(const name_path& name, const tree_list& candidates) const {
    // A type that the functor holds or takes is spelled in its text, and with no other spelling, by this name.
    const tree_list held = ending_with(of_members_, name);
    const tree_list taken = ending_with(of_signature_, name);
    if (name.size() == 1 && !qualified_words_.contains(name[0])) {
      if (held.size() == 1) return held[0];
      if (taken.size() == 1 && !is_generic_) return taken[0];
    }
    for (std::size_t depth = functor_.scope.size(); depth > 0; --depth) {
      if (const type_tree* found = within_scope(candidates, name, depth)) return found;
    }
    const type_tree* global = within_scope(candidates, name, 0);
    if (candidates.size() == 1) {
      // The program's other enums are unknown, so one that the functor has no dealings with may be a namesake.
      const bool is_related = std::count(related_.begin(), related_.end(), candidates[0]) != 0;
      return candidates[0]->is == type_tree::form::record || is_related ? candidates[0] : global;
    }
    // A using-declaration inside a function or a namespace could hide a global struct.
    const bool is_top_level = functor_.scope.empty() && !functor_.is_in_function;
    if (global != nullptr && (name.size() > 1 || is_top_level || taken == tree_list{global})) return global;
    return global == nullptr && taken.size() == 1 && !qualified_words_.contains(name.back()) ? taken[0] : nullptr;
  }

  /// Takes as much of the name as names a type.
  void bind_type(std::size_t k) {
    for (name_path name = name_at(k); !name.empty(); name.pop_back()) {
      const tree_list candidates = ending_with(all_, name);
      if (candidates.empty()) continue;
      const type_tree* type = is_global(k) ? within_scope(candidates, name, 0) : meaning_of(name, candidates);
      if (type != nullptr && is_declared(*type)) return record(k, name, type);
      std::vector<std::string> names;
      for (const type_tree* each : candidates) names.push_back(fmt::format("::{}", fmt::join(path_of(*each), "::")));
      bound_.doubts.emplace(
          name.back(), type != nullptr
                           ? fmt::format("`{}` means {} here, which a kernel lacks. Give it to FUSELAGE_STRUCT.",
                                         name.back(), type->name)
                           : fmt::format("`{}` may mean {}. Write the type's name with its namespaces.", name.back(),
                                         fmt::join(names, " or ")));
      return;
    }
  }

  /// Only of the unscoped enums that the functor deals with, as any other's could pass for the user's constant.
  void bind_enumerator(std::size_t k) {
    if (typed_.contains(k)) return;
    const name_path name = name_at(k);
    tree_list found;
    for (const type_tree* type : related_) {
      if (type->is != type_tree::form::enumeration || type->is_scoped) continue;
      name_path path = path_of(*type);
      path.back() = name.back();
      if (path.size() < name.size() || !std::equal(name.rbegin(), name.rend(), path.rbegin())) continue;
      for (const auto& each : enumerators_in(*type)) {
        if (each.first == name.back()) found.push_back(type);
      }
    }
    if (found.size() == 1) record(k, name, found[0]);
  }

  const source_text& functor_;
  std::vector<token> tokens_;
  tree_list of_signature_;
  tree_list of_members_;
  tree_list related_;  ///< Those, the types that the text names, and the types of their members.
  tree_list all_;
  std::set<std::string_view> qualified_words_;
  std::set<std::string_view> own_words_;  ///< The names of the types that the text defines itself.
  std::set<std::size_t> typed_;           ///< The tokens at which a name is bound.
  bool is_generic_;                       ///< Whether it may take the signature's types without naming them.
  name_bindings bound_;
};

/// Whether it has the name and the layout of one in kernels/user/vectors.hpp.
bool is_plain_cuda_vector(const type_tree& record) {
  const std::size_t size = vector_size_in(record.name);
  if (size != record.parts.size() || record.name.find('_') != std::string_view::npos || !record.is_aggregate ||
      record.default_construct != nullptr || record.text != nullptr) {
    return false;
  }
  const std::size_t member = record.size / size;
  for (const type_tree::part& each : record.parts) {
    if (each.name != std::string(1, "xyzw"[each.offset / member]) || each.type->size != member) return false;
  }
  const std::string_view number = record.parts[0].type->name;
  const bool is_real = record.name.starts_with("float") || record.name.starts_with("double");
  return record.alignment == (size % 2 == 1 ? member : std::min<std::size_t>(record.size, 16)) &&
         (is_real ? record.name.starts_with(number)
                  : record.name.starts_with('u') == number.starts_with("unsigned") && number != "float" &&
                        number != "double");
}

}  // namespace

name_bindings bind_names(const source_text& functor, const std::vector<const type_tree*>& signature, bool is_helper) {
  return name_binder(functor, signature, is_helper).bind();
}

bool is_declared(const type_tree& type) {
  if (type.is == type_tree::form::enumeration) return type.name != "std::byte";
  return type.is == type_tree::form::record && !is_plain_cuda_vector(type);
}

std::string short_name(const type_tree& type) {
  std::string name;
  for (const token& each : tokens_of(type.name)) {
    const bool is_instance = type.is != type_tree::form::enumeration && name.find('<') != std::string::npos;
    name += each.text;
    if (each.text == "::" && !is_instance) name.clear();
  }
  if (is_identifier(name)) return name;
  std::replace_if(
      name.begin(), name.end(),
      [](char c) {
        return !is_identifier(std::string{'_', c});
      },
      '_');
  return name;
}

std::vector<std::pair<std::string, std::uint64_t>> enumerators_in(const type_tree& enumeration) {
  // The list is "{(color)-1, color::red, ...}]" or "<-1, color::red, ...>]". A name may have brackets and commas too.
  const std::string_view whole = enumeration.enumerators;
  const std::vector<token> tokens = tokens_of(whole.substr(whole.find("= ") + 2));
  std::vector<std::pair<std::string, std::uint64_t>> found;
  std::size_t probe = 0;
  int depth = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view text = tokens[k].text;
    depth += (text == "{" || text == "<" || text == "(") - (text == "}" || text == ">" || text == ")");
    if (k == 0 || (depth > 0 && (depth > 1 || text != ","))) continue;
    const std::string_view name = tokens[k - 1].text;
    const bool is_new = std::none_of(found.begin(), found.end(), [&](const auto& each) { return each.first == name; });
    if (tokens[k - 1].is_word() && name != "true" && name != "false" && is_new)
      found.emplace_back(name, enumerator_probe(probe));
    ++probe;
    if (depth == 0) break;
  }
  return found;
}

}  // namespace fuselage::detail::fusion
