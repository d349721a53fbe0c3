// Errors with a code, as Thrust reports CUDA's.
#pragma once

#include <fuselage/error.hpp>
#include <string>
#include <system_error>

namespace fuselage::stl {

using std::errc;
using std::error_category;
using std::error_code;
using std::error_condition;
using std::generic_category;
using std::system_category;

/// Of a `cudaError_t` or a `CUresult`, whose numbers agree.
const error_category& cuda_category();

/// What a failed call of the driver throws.
class system_error : public error {
 public:
  system_error(const error& described, error_code code) : error(described), code_(code) {}
  system_error(error_code code, const std::string& context = {})
      : error(context.empty() ? code.message() : context + ": " + code.message()), code_(code) {}
  system_error(int number, const error_category& category, const std::string& context = {})
      : system_error(error_code(number, category), context) {}

  const error_code& code() const noexcept { return code_; }

 private:
  error_code code_;
};

}  // namespace fuselage::stl
