// Everything the library throws. Each message names the cause and the remedy.
#pragma once

#include <stdexcept>

namespace fuselage {

class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Two lengths that must agree do not.
class size_mismatch : public error {
 public:
  using error::error;
};

/// An index or a range lies outside its sequence.
class out_of_range : public error {
 public:
  using error::error;
};

/// A device has no room for an allocation.
class out_of_memory : public error {
 public:
  using error::error;
};

/// A callback of `in_chunks` asked to stop.
class cancelled : public error {
 public:
  using error::error;
};

/// A generated kernel did not compile. The message holds the compiler's log and the numbered source.
class compile_error : public error {
 public:
  using error::error;
};

}  // namespace fuselage
