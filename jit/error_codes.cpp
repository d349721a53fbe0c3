#include <fuselage/stl/system_error.hpp>

#include "jit/cuda/gpus.hpp"

namespace fuselage::stl {

const std::error_category& cuda_category() {
  struct category final : std::error_category {
    const char* name() const noexcept override { return "cuda"; }
    std::string message(int code) const override {
      const std::string text = fuselage::detail::jit::cuda::error_text(code);
      return text.empty() ? "CUDA error " + std::to_string(code) : text;
    }
  };
  static const category& only = *new category;
  return only;
}

}  // namespace fuselage::stl
