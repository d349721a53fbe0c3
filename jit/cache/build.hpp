// From source to loaded code, through both caches.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "fusion/plan/kernel.hpp"
#include "jit/cache/entry.hpp"
#include "jit/cache/once_map.hpp"

namespace fuselage::detail::jit {

/// All that decides a binary, and so all that its key covers.
struct recipe {
  std::string name;
  std::string target;
  std::string source;
  std::string compiler;  ///< Tells one build of the compiler, and one target, from another.
  std::string release;   ///< The compiler's version, for people. Empty if only loading the compiler would tell.
  std::vector<std::string> options;

  /// Fills in the entry's binary and resources.
  std::function<void(const recipe&, entry&)> compile;

  fusion::digest key() const;
  /// Its source ends with comments that give the release and the options, from which a later miss is explained.
  entry blank_entry() const;
};

/// Strict mode refuses to compile for `running`. For `stocking`, a cache that cannot be written is an error.
enum class purpose : std::uint8_t { running, explaining, stocking };

/// From FUSELAGE_STRICT.
bool is_strict();

/// Reads the entry from disk, or compiles and saves it.
entry build(const recipe& wanted, purpose why);

/// One device's kernels, as `load` has returned them.
class loaded_kernels {
 public:
  void* get(const recipe& wanted, const std::function<void*(const entry&)>& load);

 private:
  once_map<void*> known_;
};

/// Runs `compile`. If that refuses the kernel's `source`, the error first says which source functor is at fault.
void with_origins(const fusion::kernel& planned, std::string_view source, const std::function<void()>& compile);

[[noreturn]] void refuse_source(std::string_view compiler, std::string_view log, std::string_view source);

}  // namespace fuselage::detail::jit
