// The cache on disk: a file for each entry, with no index and no lock. It may fail at any time, at the cost of a
// compile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "jit/cache/entry.hpp"

namespace fuselage::detail::jit {

inline constexpr const char* unwritable_remedy = "Set FUSELAGE_CACHE_DIR to a folder that only you can write to.";

/// An entry, or the draft of a writer that was killed.
struct cache_file {
  std::filesystem::file_time_type used;
  std::int64_t bytes;
  std::filesystem::path path;
};

std::int64_t bytes_in(const std::vector<cache_file>& files);

class cache_folder {
 public:
  struct finding {
    std::optional<entry> read;
    std::string problem;  ///< Why there is none.
  };

  /// The folder and the limit that the environment names now.
  cache_folder();

  const std::filesystem::path& path() const { return path_; }
  std::int64_t limit() const { return limit_; }

  /// Counts as a use of the entry.
  finding read(const fusion::digest& key) const;
  finding inspect(const std::filesystem::path& file) const;

  /// Gives what went wrong, if anything.
  std::string write(const entry& built) const;

  /// Creates the folder if it can. Empty if entries can then be written.
  std::string why_unwritable() const;

  /// The least recently used first.
  std::vector<cache_file> files() const;

  /// Removes files in that order until `bytes` holds the rest, and gives their size.
  std::int64_t trim(std::int64_t bytes) const;

 private:
  std::filesystem::path file_of(const fusion::digest& key) const;
  void make_room(std::int64_t added) const;

  std::filesystem::path path_;
  std::int64_t limit_;
};

}  // namespace fuselage::detail::jit
