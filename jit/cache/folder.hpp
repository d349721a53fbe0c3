// The cache on disk: a file for each entry, with no index and no lock. It may fail at any time, at the cost of a
// compile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "jit/cache/entry.hpp"

namespace fuselage::detail::jit {

class cache_folder {
 public:
  /// The folder and the limit that the environment names now.
  cache_folder();

  std::optional<entry> read(const fusion::digest& key) const;

  /// Warns, once a process, if it cannot.
  void write(const entry& built) const;

 private:
  std::filesystem::path file_of(const fusion::digest& key) const;
  void create() const;
  void make_room(std::int64_t added) const;

  std::filesystem::path path_;
  std::int64_t limit_;
};

}  // namespace fuselage::detail::jit
