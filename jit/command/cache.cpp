#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fuselage/error.hpp>

#include "jit/cache/folder.hpp"
#include "jit/command/commands.hpp"
#include "jit/environment.hpp"

namespace fuselage::detail::jit::command {
namespace {

/// The start of a key is enough to tell it from the others.
constexpr int shown_digits = 12;

std::string key_of(const cache_file& file) { return file.path.stem().string(); }

std::vector<cache_file> entries_in(const cache_folder& folder) {
  if (std::filesystem::is_regular_file(folder.path()))
    throw error(fmt::format("{} is a file. Name the cache's folder.", folder.path().string()));
  std::vector<cache_file> files = folder.files();
  std::erase_if(files, [](const cache_file& file) { return file.path.extension() != ".kernel"; });
  std::reverse(files.begin(), files.end());
  return files;
}

void print_total(const cache_folder& folder) {
  const std::vector<cache_file> files = entries_in(folder);
  fmt::print("{} {}, {:.1f} MiB, in {}\n", files.size(), files.size() == 1 ? "kernel" : "kernels",
             bytes_in(files) / 1048576.0, folder.path().string());
}

}  // namespace

void use_folder(const std::string& typed) {
  const std::filesystem::path folder = path_from("--dir", typed);
  // A script's unset variable must not lead to clearing the default cache.
  if (folder.empty()) throw error("--dir is empty. Name a folder, or leave the option out.");
  setenv("FUSELAGE_CACHE_DIR", folder.c_str(), 1);
}

int list_cache() {
  const cache_folder folder;
  for (const cache_file& file : entries_in(folder)) {
    const cache_folder::finding found = folder.inspect(file.path);
    const auto used = std::chrono::system_clock::to_time_t(std::chrono::file_clock::to_sys(file.used));
    fmt::print("{:.{}}  {:%F %R}  {:6} KiB  {}\n", key_of(file), shown_digits, fmt::localtime(used),
               (file.bytes + 1023) / 1024,
               found.read ? fmt::format("{:<6}  {}", found.read->target, found.read->name) : found.problem);
  }
  print_total(folder);
  return 0;
}

int show_entry(const std::string& typed) {
  const std::string key_prefix = std::filesystem::path(word_from(typed)).stem();  // An entry's file names it too.
  const cache_folder folder;
  std::vector<cache_file> files = entries_in(folder);
  std::erase_if(files, [&](const cache_file& file) { return !key_of(file).starts_with(key_prefix); });
  if (files.size() != 1) {
    throw error(
        fmt::format("{} keys start with \"{}\". Take one from `fuselage cache list`.", files.size(), key_prefix));
  }
  const cache_folder::finding found = folder.inspect(files[0].path);
  if (!found.read) throw error(found.problem);
  const kernel_resources& needs = found.read->resources;
  fmt::print("// {} for {}: {} bytes of code", found.read->name, found.read->target, found.read->binary.size());
  if (needs.registers > 0)
    fmt::print(", {} registers, {} bytes spilled, {} bytes shared", needs.registers, needs.spill_bytes,
               needs.shared_bytes);
  fmt::print("\n{}", found.read->source);
  return 0;
}

int verify_cache() {
  const cache_folder folder;
  int unusable = 0;
  for (const cache_file& file : entries_in(folder)) {
    const cache_folder::finding found = folder.inspect(file.path);
    if (found.read) continue;
    fmt::print("{}\n", found.problem);
    ++unusable;
  }
  print_total(folder);
  if (unusable > 0) fmt::print("{} cannot be used. Each is compiled again when it is needed.\n", unusable);
  return unusable > 0 ? 1 : 0;
}

int trim_cache(std::optional<std::uint32_t> mebibytes) {
  const cache_folder folder;
  const std::int64_t limit = mebibytes ? std::int64_t{*mebibytes} << 20 : folder.limit();
  folder.trim(limit);
  print_total(folder);
  return 0;
}

}  // namespace fuselage::detail::jit::command
