// Compiles every kernel that the suite dumped, for the oldest GPU and for the one that the library is tuned on.
#include <filesystem>
#include <iostream>

#include "jit/cuda/nvrtc.hpp"
#include "jit/files.hpp"
#include "tests/machines/cubin.hpp"

namespace jit = fuselage::detail::jit;

int main(int, char** words) try {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(words[1])) {
    if (file.path().extension() != ".cu") continue;
    // The dump is tuned for sm_90. An older GPU gets other source for a cluster's rows: see machines/samples.hpp.
    const std::string source = jit::read_file(file);
    if (std::string_view(words[2]) == "-arch=sm_75" && source.find("__cluster_dims__") != std::string::npos) continue;
    const jit::cuda::nvrtc_output built =
        jit::cuda::run_nvrtc(source, {"-std=c++20", "-default-device", "--fmad=false", words[2]}, file.path());
    check_cubin(file.path(), built.binary);
    ++count;
  }
  std::cout << count << " cubins\n";
  return count > 0 ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
