#include "jit/cuda/linker.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvJitLink.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <future>
#include <map>
#include <mutex>

#include "fusion/emit/names.hpp"
#include "jit/cache/build_guard.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/cuda/toolkit.hpp"
#include "jit/linking/fat_binaries.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

#define FUSELAGE_LINKER_FUNCTIONS(X) \
  X(nvJitLinkCreate)                 \
  X(nvJitLinkDestroy)                \
  X(nvJitLinkAddData)                \
  X(nvJitLinkComplete)               \
  X(nvJitLinkGetLinkedCubinSize)     \
  X(nvJitLinkGetLinkedCubin)         \
  X(nvJitLinkGetLinkedPtxSize)       \
  X(nvJitLinkGetLinkedPtx)           \
  X(nvJitLinkGetErrorLogSize)        \
  X(nvJitLinkGetErrorLog)            \
  X(nvJitLinkGetInfoLogSize)         \
  X(nvJitLinkGetInfoLog)

struct linker_api {
#define FUSELAGE_DECLARE(name) decltype(&(name)) name##_ = nullptr;
  FUSELAGE_LINKER_FUNCTIONS(FUSELAGE_DECLARE)
#undef FUSELAGE_DECLARE
};

const std::filesystem::path& linker_file() {
  static const auto& file = *new std::filesystem::path(locate_library(FUSELAGE_NVJITLINK_PATH));
  return file;
}

[[noreturn]] void refuse_linker() {
  throw error(fmt::format(
      "functors that nvcc compiled need {} to run on a GPU, and it cannot be loaded. Install the CUDA toolkit's "
      "libnvjitlink and add it to LD_LIBRARY_PATH, or set FUSELAGE_DEVICE=cpu.",
      std::filesystem::path(FUSELAGE_NVJITLINK_PATH).filename().string()));
}

linker_api open_linker() {
  void* library = linker_file().empty() ? nullptr : dlopen(linker_file().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse_linker();
  linker_api api;
  // Every release of one major version has the names of its first.
#define FUSELAGE_FIND(name)                                                          \
  api.name##_ = reinterpret_cast<decltype(&(name))>(                                 \
      dlsym(library, fmt::format("__" #name "_{}_0", CUDA_VERSION / 1000).c_str())); \
  if (api.name##_ == nullptr) refuse_linker();
  FUSELAGE_LINKER_FUNCTIONS(FUSELAGE_FIND)
#undef FUSELAGE_FIND
  return api;
}

template <class GetSize, class Get>
std::string output_of(nvJitLinkHandle link, GetSize get_size, Get get) {
  std::size_t size = 0;
  get_size(link, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(link, bytes.data());
  return bytes;
}

/// The fat binaries that these functions need, each once.
std::vector<std::string_view> inputs_for(const std::vector<const linked_function*>& functions, int architecture) {
  std::vector<std::string_view> all;
  std::map<std::uint64_t, const void*> homes;
  for (const linked_function* each : functions) {
    if (lto_architectures(each->fat_binaries[0])[0] > architecture) {
      throw error(
          fmt::format("the functor {0} was compiled only for GPUs later than sm_{1}. Add {1} to "
                      "CMAKE_CUDA_ARCHITECTURES, or give nvcc -gencode arch=compute_{1},code=lto_{1}.",
                      each->title, architecture));
    }
    if (homes.try_emplace(each->code.number, each->code.fat_binary).first->second != each->code.fat_binary) {
      throw error(
          fmt::format("two functors named {} come from two builds of one source file, and cannot share a kernel. "
                      "Evaluate them apart.",
                      each->title));
    }
    for (const std::string_view input : each->fat_binaries) {
      if (std::ranges::count(all, input.data(), &std::string_view::data) == 0) all.push_back(input);
    }
  }
  return all;
}

}  // namespace

const std::string& linker_identity() {
  if (linker_file().empty()) refuse_linker();
  static const auto& identity = *new std::string(identity_of_library(linker_file()));
  return identity;
}

nvrtc_output link_kernel(const std::string& name, const std::string& lto_ir,
                         const std::vector<const linked_function*>& functions, const std::string& target) {
  static const linker_api api = open_linker();
  const int architecture = std::stoi(target.substr(target.find('_') + 1));
  const bool gives_ptx = target.starts_with("compute");
  const std::string arch = fmt::format("-arch=sm_{}", architecture);
  const std::string kept = "-kernels-used=" + name;
  std::vector<const char*> options{arch.c_str(), kept.c_str(), "-lto", gives_ptx ? "-ptx" : "-Xptxas=-v"};
  if (!gives_ptx) options.push_back("-verbose");
  // Otherwise a `__constant__` variable is replaced by its initial value, and a probe would not show its use.
  if (lto_ir.empty()) options.push_back("-variables-used=*");
  // Its own cache would start the driver, and a hit in it has no log.
  if (CUDA_VERSION >= 12040) options.push_back("-no-cache");

  nvJitLinkHandle link = nullptr;
  bool succeeds = api.nvJitLinkCreate_(&link, options.size(), options.data()) == NVJITLINK_SUCCESS;
  if (link == nullptr) refuse_linker();
  const std::unique_ptr<nvJitLinkHandle, decltype(api.nvJitLinkDestroy_)> owner(&link, api.nvJitLinkDestroy_);
  const auto add = [&](nvJitLinkInputType kind, std::string_view bytes) {
    succeeds =
        succeeds && api.nvJitLinkAddData_(link, kind, bytes.data(), bytes.size(), name.c_str()) == NVJITLINK_SUCCESS;
  };
  if (!lto_ir.empty()) add(NVJITLINK_INPUT_LTOIR, lto_ir);
  for (const std::string_view each : inputs_for(functions, architecture)) add(NVJITLINK_INPUT_FATBIN, each);
  // Like NVRTC, it recurses along chains of statements, and the caller's stack may be small.
  succeeds = succeeds && std::async(std::launch::async, api.nvJitLinkComplete_, link).get() == NVJITLINK_SUCCESS;
  static std::once_flag first;
  std::call_once(first, finish_builds_first_at_exit);
  if (!succeeds) {
    throw error(fmt::format(
        "nvJitLink could not link the functor {} into a kernel. Build every file that has its device "
        "code with the same flags, and with no later toolkit than Fuselage's.\n{}",
        functions[0]->title, output_of(link, api.nvJitLinkGetErrorLogSize_, api.nvJitLinkGetErrorLog_).c_str()));
  }
  std::string binary = gives_ptx ? output_of(link, api.nvJitLinkGetLinkedPtxSize_, api.nvJitLinkGetLinkedPtx_)
                                 : output_of(link, api.nvJitLinkGetLinkedCubinSize_, api.nvJitLinkGetLinkedCubin_);
  if (gives_ptx) std::erase(binary, '\0');
  return {std::move(binary), output_of(link, api.nvJitLinkGetInfoLogSize_, api.nvJitLinkGetInfoLog_)};
}

// It is for the latest architecture that there is code for, so that a cache serves any machine.
std::optional<std::string> probe_ptx(const linked_function& function) {
  if (linker_file().empty()) return {};
  const std::string target = fmt::format("compute_{}", lto_architectures(function.fat_binaries[0]).back());
  const auto link = [&](const recipe&, entry& built) {
    built.binary = link_kernel(fmt::format("probe_entryILy{}E", function.code.number), "", {&function}, target).binary;
  };
  const recipe wanted{.name = "probe_" + fusion::stem_of(function.text->name) + "call",
                      .target = target,
                      .source = fmt::format("// The probe of {}, from the code {:016x}\n", function.title,
                                            fmt::join(function.text->key, "")),
                      .compiler = linker_identity(),
                      .release = {},
                      .options = {},
                      .compile = link};
  return build(wanted, purpose::explaining).binary;
}

}  // namespace fuselage::detail::jit::cuda
