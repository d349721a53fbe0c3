// What is learnt of a linked functor when it is first traced, and what follows from it for a map.
#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <fuselage/detail/toolchain.hpp>
#include <fuselage/error.hpp>
#include <regex>

#include "fusion/graph/rewriting.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/linking/fat_binaries.hpp"
#include "jit/linking/probe.hpp"
#include "jit/scopes/statement.hpp"

namespace fuselage::detail {
namespace {

/// The host's name for an extended lambda is like `__nv_dl_wrapper_t<__nv_dl_tag<int (*)(), main, 2>, float>`.
std::string title_of(std::string_view type_name) {
  std::string title = std::regex_replace(
      std::string(type_name),
      std::regex(R"(\{anonymous\}::|\(anonymous namespace\)::|_GLOBAL__N_\w*::|fuselage::(\w+::)*(host_)?|[\\\n])"),
      "");
  std::smatch found;
  if (!title.starts_with("__nv_") ||
      !std::regex_search(title, found, std::regex(R"(_tag<.*?\)(?: const)?, [(&]*([\w:]+).*?, (\d+)U?>)")))
    return title;
  return fmt::format("lambda {} in {}", found.str(2), found.str(1));
}

text_ptr text_for(const linked_function& function) {
  std::string code = std::to_string(function.code.number);
  for (const std::string_view each : function.fat_binaries)
    code += fmt::format(" {}", fmt::join(fusion::digest_of(each), " "));
  source_text made{text_form::linked, function.title.substr(0, function.title.find_first_of("< ")), "", function.title};
  made.key = fusion::digest_of(code);
  return std::make_shared<source_text>(std::move(made));
}

[[noreturn]] void refuse_variable(const linked_function& function, const std::string& mangled) {
  const std::string bare = std::regex_replace(mangled, std::regex(R"(^__nv_static_(\d+)_)"), "");
  const std::size_t prefix =
      bare == mangled ? 0 : std::stoul(mangled.substr(std::string_view("__nv_static_").size())) + 1;
  std::string name = bare.substr(std::min(prefix, bare.size()));
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  if (plain && name.starts_with("_Z")) name = plain.get();
  throw error(fmt::format(
      "the functor {} uses the __device__ or __constant__ variable {}, of which a fused kernel would have a second "
      "copy. "
      "Give the functor its value, or its address from cudaGetSymbolAddress. A table that never changes may be "
      "__device__ const.",
      function.title, name));
}

bool reads_only_vectors(const node& root) {
  const view* memory = fusion::memory_of(root);
  const auto is_inside = [&](const jit::memory_range& range) {
    return memory->reach == view_extent::exact && range.owner && range.last <= range.owner->bytes;
  };
  if (memory != nullptr) return std::ranges::all_of(jit::ranges_of(*root.element, *memory), is_inside);
  return std::ranges::all_of(root.inputs, [](const fusion::edge& input) { return reads_only_vectors(*input.to); });
}

}  // namespace

const linked_function& inspect_linked(linked_description given) {
  auto made = std::make_unique<linked_function>();
  static_cast<linked_description&>(*made) = std::move(given);
  made->title = title_of(made->type_name);
  made->fat_binaries = {jit::fat_binary_at(made->code.fat_binary)};
  made->text = text_for(*made);
  made->use.cells.resize(made->cells.size());
  // On the host, a `__device__` lambda's stand-in returns nothing of use, even to a functor that wraps it.
  if (made->on_host == nullptr || made->type_name.find("__nv_dl_wrapper_t") != std::string_view::npos)
    made->host = linked_function::host_code::absent;
  if (jit::lto_architectures(made->fat_binaries[0]).empty()) {
    throw error(
        fmt::format("the functor {} cannot be linked into a kernel, as its file has no LTO-IR. Link the CMake target "
                    "fuselage::thrust, or give nvcc " FUSELAGE_DETAIL_NVCC_FLAGS ", where NN is your GPU's number.",
                    made->title));
  }

  std::optional<std::string> ptx = jit::cuda::probe_ptx(*made);
  if (ptx && jit::needs_other_files(*ptx)) {
    for (const std::string_view each : jit::linkable_fat_binaries(made->code.all_first, made->code.all_last)) {
      if (each.data() != made->code.fat_binary) made->fat_binaries.push_back(each);
    }
    made->text = text_for(*made);
    ptx = jit::cuda::probe_ptx(*made);
  }
  if (ptx) {
    jit::probe_findings found = jit::read_probe(*ptx, made->cells);
    if (!found.variables.empty()) refuse_variable(*made, found.variables[0]);
    made->use = std::move(found.use);
  }
  return *made.release();
}

// Inside a vector, an item that the functor would not have read can be read all the same.
bool needs_references(const node& mapping) {
  bool reads_conditionally = false;
  for (const fusion::callee& called : std::get<fusion::stages::map>(mapping.op).body.code->callees) {
    const fusion::linked_signature* linked = fusion::linked_of(called);
    if (linked == nullptr) continue;
    for (const fusion::cell_use& cell : linked->function->use.cells) {
      if (cell.needs_address || cell.is_written) return true;
      reads_conditionally |= cell.is_read_conditionally || !cell.is_read;
    }
  }
  return reads_conditionally && !reads_only_vectors(mapping);
}

}  // namespace fuselage::detail
