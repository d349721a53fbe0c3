#include "jit/split/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fuselage/error.hpp>
#include <new>

namespace fuselage::detail::jit {

struct agreement::frame {
  fusion::digest task;
  std::uint64_t bytes;
  outcome result;
  std::array<char, sizeof(ranks::frame) - 25> first_bytes;  ///< Any more follow in a second step.
};

std::size_t agreement::bytes_to_share(std::size_t own) {
  return sizeof(frame) + (own > sizeof(frame::first_bytes) ? own : 0);
}

void agreement::run(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& thrown) {
    if (has_failed_) throw;
    const auto is = [&]<class Error>(const Error*) { return dynamic_cast<const Error*>(&thrown) != nullptr; };
    const bool lacks_memory = is(static_cast<out_of_memory*>(nullptr)) || is(static_cast<std::bad_alloc*>(nullptr));
    meet(lacks_memory                               ? outcome::out_of_memory
         : is(static_cast<size_mismatch*>(nullptr)) ? outcome::size_mismatch
         : is(static_cast<out_of_range*>(nullptr))  ? outcome::out_of_range
         : is(static_cast<compile_error*>(nullptr)) ? outcome::compile_error
                                                    : outcome::other,
         thrown.what());
  }
}

std::vector<std::string> agreement::meet(outcome own, std::string bytes) {
  frame sent{task_, bytes.size(), own, {}};
  bytes.copy(sent.first_bytes.data(), sent.first_bytes.size());
  std::vector<frame> frames;
  for (const ranks::frame& each : group_.all_gather(std::bit_cast<ranks::frame>(sent))) {
    if (frames.emplace_back(std::bit_cast<frame>(each)).result != outcome::absent) continue;
    fail(outcome::other, fmt::format("rank {} has finished with its communicator, while rank {} evaluates shards. All "
                                     "ranks must take part, even if only one prints the result.",
                                     frames.size() - 1, group_.rank()));
  }

  std::vector<std::string> all(frames.size());
  std::vector<ranks::message> long_ones(frames.size());
  const auto is_long = [](const frame& each) { return each.bytes > each.first_bytes.size(); };
  for (std::size_t k = 0; k < frames.size(); ++k) {
    all[k].assign(frames[k].first_bytes.data(), frames[k].first_bytes.size()).resize(frames[k].bytes);
    if (is_long(frames[k])) long_ones[k] = {all[k].data(), all[k].size()};
  }
  if (std::ranges::any_of(frames, is_long))
    group_.exchange(std::vector(frames.size(), ranks::message{bytes.data(), is_long(sent) ? bytes.size() : 0}),
                    long_ones, cpu());

  for (std::size_t k = 0; k < frames.size(); ++k) {
    if (frames[k].result != outcome::success) fail(frames[k].result, fmt::format("rank {}: {}", k, all[k]));
  }
  for (std::size_t k = 0; k < frames.size(); ++k) {
    if (frames[k].task == frames[0].task) continue;
    fail(outcome::other,
         fmt::format("ranks 0 and {} evaluate different pipelines. Give all the same stages, captured numbers, lengths "
                     "and kind of device, in the same order. For work that differs, use fl::mpi::local.",
                     k));
  }
  return all;
}

void agreement::fail(outcome kind, const std::string& message) {
  has_failed_ = true;
  if (kind == outcome::size_mismatch) throw size_mismatch(message);
  if (kind == outcome::out_of_range) throw out_of_range(message);
  if (kind == outcome::out_of_memory) throw out_of_memory(message);
  if (kind == outcome::compile_error) throw compile_error(message);
  throw error(message);
}

}  // namespace fuselage::detail::jit
