#include "jit/devices.hpp"

#include <fmt/core.h>

#include <charconv>
#include <fuselage/error.hpp>
#include <mutex>
#include <utility>
#include <vector>

#include "jit/cpu/backend.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/environment.hpp"
#include "jit/log.hpp"

namespace fuselage {
namespace {

device choose_default() {
  using namespace detail::jit;
  const std::string name = word_setting("FUSELAGE_DEVICE");
  if (name.empty()) {
    const std::string problem = cuda::why_unusable(0);
    if (problem.empty()) return gpu();
    if (cuda::has_driver()) say(fmt::format("running on the CPU, since {}, or set FUSELAGE_DEVICE=cpu.", problem));
    return cpu();
  }
  if (name == "cpu") return cpu();
  if (name == "gpu") return gpu();
  if (name.starts_with("gpu:")) {
    int ordinal = 0;
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + name.find(':') + 1, end, ordinal);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return gpu(ordinal);
  }
  throw error(
      fmt::format("FUSELAGE_DEVICE is \"{}\". Set it to cpu, gpu or gpu:N, or unset it.", setting("FUSELAGE_DEVICE")));
}

std::atomic<device>& default_choice() {
  static std::atomic<device> chosen = choose_default();
  return chosen;
}

device configured_device() { return default_choice().load(std::memory_order_relaxed); }

bool is_default_fixed() {
  static const bool is_fixed =
      !configured_device().is_gpu() || detail::jit::word_setting("FUSELAGE_DEVICE").starts_with("gpu:");
  return is_fixed;
}

thread_local bool follows_current_device = false;

}  // namespace

detail::jit::device_state& detail::jit::state_of(device where) {
  if (!where.is_gpu()) {
    static auto& processor = *new device_state(host::make_backend(), 0);
    return processor;
  }
  struct lazy_state {
    std::mutex lock;
    std::atomic<device_state*> made = nullptr;
  };
  static auto& gpus = *new std::vector<lazy_state>(gpu_count());
  lazy_state& state = gpus[where.ordinal()];
  const auto is_usable = [](const device_state* made) { return made != nullptr && !made->engine->is_reset(); };
  if (device_state* made = state.made; is_usable(made)) return *made;

  const std::scoped_lock held(state.lock);
  device_state* const old = state.made;
  if (is_usable(old)) return *old;
  static std::atomic<int> serials = 0;
  auto* made = new device_state(cuda::make_backend(where), ++serials);
  made->before_reset = old;
  if (old != nullptr) old->engine->hand_over(*made->engine);
  state.made = made;
  return *made;
}

void detail::jit::prefer_gpu(int ordinal) {
  static std::once_flag first;
  if (!is_default_fixed()) std::call_once(first, [&] { default_choice() = gpu(ordinal % gpu_count()); });
}

std::string device::name() const { return is_gpu() ? fmt::format("gpu:{}", ordinal_) : "cpu"; }

device gpu(int ordinal) {
  const std::string problem = detail::jit::cuda::why_unusable(ordinal);
  if (!problem.empty()) {
    throw error(fmt::format("gpu:{} cannot be used: {}. To run without it, use fl::cpu() or FUSELAGE_DEVICE=cpu.",
                            ordinal, problem));
  }
  return device(ordinal);
}

int gpu_count() { return detail::jit::cuda::device_count(); }

device default_device() { return follows_current_device ? detail::current_device() : configured_device(); }

device detail::current_device() {
  const device configured = configured_device();
  if (is_default_fixed() || gpu_count() == 1) return configured;
  return gpu(jit::cuda::current_ordinal().value_or(configured.ordinal()));
}

detail::current_device_scope::current_device_scope() : outer_(std::exchange(follows_current_device, true)) {}
detail::current_device_scope::~current_device_scope() { follows_current_device = outer_; }

void set_allocator(std::shared_ptr<allocator> source, device where) {
  detail::jit::state_of(where).engine->set_allocator(std::move(source));
}

}  // namespace fuselage
