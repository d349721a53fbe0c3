#include "jit/cache/misses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace fuselage::detail::jit {
namespace {

constexpr std::string_view release_label = "// Compiler: ";
constexpr std::string_view options_label = "// Options: ";

std::string_view noted(std::string_view notes, std::string_view label) {
  const std::size_t at = notes.find(label);
  if (at == std::string_view::npos) return {};
  notes.remove_prefix(at + label.size());
  return notes.substr(0, notes.find('\n'));
}

/// For an entry with the wanted source and target. `notes` are its own.
std::string explain_other_build(const recipe& wanted, std::string_view notes) {
  const std::string own_notes = build_notes(wanted);
  if (const std::string_view release = noted(notes, release_label); release != wanted.release) {
    return fmt::format(
        "The cache has this kernel from another compiler: version {}, where this one is {}. Install that one and name "
        "it in FUSELAGE_CXX, or run fl::precompile with this one.",
        release, wanted.release);
  }
  if (const std::string_view options = noted(notes, options_label); options != noted(own_notes, options_label)) {
    return fmt::format(
        "The cache has this kernel with other options: \"{}\", where this one needs \"{}\". Run fl::precompile on such "
        "a machine, with the options of the eval, and with FUSELAGE_DUMP_DIR unset.",
        options, noted(own_notes, options_label));
  }
  if (wanted.target == "cpu") {
    return "The cache has this kernel for another processor model, or from another build of the same compiler version. "
           "Kernels use all of a processor's instructions, so run fl::precompile on each model, into the same folder.";
  }
  return "The cache has this kernel from another build of NVRTC. Ship the libnvrtc that built it, or run "
         "fl::precompile with this one.";
}

}  // namespace

std::string build_notes(const recipe& wanted) {
  const std::string release = wanted.release.empty() ? "" : fmt::format("{}{}\n", release_label, wanted.release);
  return fmt::format("\n{}{}{}\n", release, options_label, fmt::join(wanted.options, " "));
}

std::string explain_miss(const recipe& wanted, const cache_folder& folder) try {
  std::string other_build;
  std::set<std::string> targets;
  for (const cache_file& file : folder.files()) {
    const std::optional<entry> found = folder.inspect(file.path).read;
    if (!found || found->name != wanted.name) continue;
    targets.insert(found->target);
    if (found->target != wanted.target || !found->source.starts_with(wanted.source)) continue;
    const std::string_view notes = std::string_view(found->source).substr(wanted.source.size());
    other_build = explain_other_build(wanted, notes);
    if (notes == build_notes(wanted)) break;  // No entry is more similar.
  }
  if (!other_build.empty()) return other_build;
  if (targets.empty()) return "Give the pipeline to fl::precompile, and ship the folder that it fills.";
  if (!targets.contains(wanted.target)) {
    return fmt::format("The cache has this pipeline only for {}. Add \"{}\" to the targets of fl::precompile.",
                       fmt::join(targets, ", "), wanted.target);
  }
  return "The cache has kernels of this name with other source: for other types, constants, overlap or row widths, or "
         "from another release of Fuselage. Give this very pipeline to fl::precompile, with this release.";
} catch (const std::system_error& failure) {
  return fmt::format("The cache cannot be listed ({}). Let this user read it.", failure.what());
}

}  // namespace fuselage::detail::jit
