#include "fusion/scalar/construction.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <functional>
#include <fuselage/detail/mirror.hpp>
#include <fuselage/error.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

/// Room for one struct.
class specimen {
 public:
  specimen(const type_tree& record, unsigned char fill) : room_(record.size + record.alignment, fill) {
    void* start = room_.data();
    std::size_t space = room_.size();
    bytes_ = static_cast<unsigned char*>(std::align(record.alignment, record.size, start, space));
  }
  specimen(const specimen&) = delete;
  specimen& operator=(const specimen&) = delete;
  ~specimen() = default;

  void* data() { return bytes_; }
  std::uint64_t read(const field& leaf) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes_ + leaf.offset, size_of(leaf.of));
    return bits;
  }
  void write(const field& leaf, std::uint64_t bits) { std::memcpy(bytes_ + leaf.offset, &bits, size_of(leaf.of)); }

 private:
  std::vector<unsigned char> room_;
  unsigned char* bytes_;
};

/// A leaf that keeps whatever its memory held is not initialised.
void find_initial_values(const type_tree& record, const layout& element, construction& found) {
  found.initial.resize(element.fields.size());
  if (record.default_construct == nullptr) return;
  const specimen full(record, 0xff);
  specimen over_zeros(record, 0);
  specimen over_ones(record, 0xff);
  record.default_construct(over_zeros.data());
  record.default_construct(over_ones.data());
  for (std::size_t k = 0; k < element.fields.size(); ++k) {
    const field& leaf = element.fields[k];
    const std::uint64_t bits = over_zeros.read(leaf);
    if (bits == over_ones.read(leaf)) {
      found.initial[k] = bits;
    } else if (bits != 0 || over_ones.read(leaf) != full.read(leaf)) {
      found.has_default = false;
    }
  }
}

/// Leaf k is given `first + k * step`. Between them, these show a constructor that reorders, scales, rounds or clamps.
struct trial {
  double first;
  double step;
};
constexpr std::array<trial, 9> trials{
    {{2, 2}, {120, -3}, {-7, -1}, {0, 0}, {1, 0}, {0.375, 1.0625}, {-0.375, -1.0625}, {1e38, -1e35}, {-1e38, 1e35}}};
constexpr std::size_t positive_trials = 2;
constexpr std::size_t whole_trials = 5;

std::uint64_t trial_bits(type of, double x, std::size_t leaf, std::size_t round) {
  if (of == type::boolean) return (leaf + round) % 2;
  if (of == type::f64) return bits_of(x * (round < whole_trials ? 1 : 1.1));
  if (of == type::f32) return bits_of(static_cast<float>(x));
  if (is_narrow(of)) return of == type::f16 ? bits_of(half(x)) : bits_of(bfloat16(x));
  if (std::abs(x) < 1e9) return bits_of(static_cast<std::int64_t>(is_signed(of) ? x : std::abs(x)));
  const std::uint64_t most = truncated(of, ~std::uint64_t{0}) >> is_signed(of);
  return x > 0 ? most - leaf : ~most + leaf;
}

bool stores_arguments(const type_tree& record, const layout& element, const construction& known,
                      const type_tree::constructor& tried) {
  const auto members = declared_parts(record);
  const std::size_t end = tried.arguments < members.size() ? members[tried.arguments]->offset : record.size;
  const std::size_t rounds = record.is_aggregate ? positive_trials : tried.converts ? whole_trials : trials.size();
  for (std::size_t round = 0; round < rounds; ++round) {
    specimen given(record, 0);
    specimen made(record, 0);
    for (std::size_t k = 0; k < element.fields.size(); ++k) {
      const double x = trials[round].first + static_cast<double>(k) * trials[round].step;
      given.write(element.fields[k], trial_bits(element.fields[k].of, x, k, round));
    }
    tried.call(made.data(), given.data());
    for (std::size_t k = 0; k < element.fields.size(); ++k) {
      const field& leaf = element.fields[k];
      if (made.read(leaf) != (leaf.offset < end ? given.read(leaf) : known.initial[k].value_or(0))) return false;
    }
  }
  return true;
}

/// A constructor may assert, throw, print or crash on values that it was never meant for, so a child process runs it.
bool holds_in_child(const std::function<bool()>& test) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const pid_t child = fork();
  if (child == 0) {
    constexpr unsigned seconds = 10;
    alarm(seconds);
    prctl(PR_SET_DUMPABLE, 0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    try {
      _exit(test() && ::write(ends[1], "y", 1) == 1 ? 0 : 1);
    } catch (...) {
      _exit(1);
    }
  }
  close(ends[1]);
  char answer = 0;
  while (::read(ends[0], &answer, 1) < 0 && errno == EINTR) continue;
  close(ends[0]);
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return answer == 'y';
}

construction study(const type_tree& record) {
  const layout& element = *record.element();
  construction found;
  find_initial_values(record, element, found);
  std::map<std::size_t, std::vector<type_tree::constructor>> by_arguments;
  for (const type_tree::constructor& each : record.constructors) by_arguments[each.arguments].push_back(each);
  for (const auto& entry : by_arguments) {
    const auto all_store = [&] {
      return std::all_of(entry.second.begin(), entry.second.end(),
                         [&](const auto& each) { return stores_arguments(record, element, found, each); });
    };
    if (record.is_aggregate ? all_store() : holds_in_child(all_store)) found.memberwise.insert(entry.first);
  }
  found.is_aggregate = record.is_aggregate && found.has_default && found.memberwise.size() == by_arguments.size();
  return found;
}

}  // namespace

const construction& construction_of(const type_tree& record) {
  static std::mutex lock;
  static auto& known = *new std::map<const type_tree*, construction>;
  {
    const std::scoped_lock held(lock);
    if (const auto found = known.find(&record); found != known.end()) return found->second;
  }
  construction studied = study(record);
  const std::scoped_lock held(lock);
  return known.try_emplace(&record, std::move(studied)).first->second;
}

std::vector<const type_tree::part*> declared_parts(const type_tree& type) {
  std::vector<const type_tree::part*> parts;
  parts.reserve(type.parts.size());
  for (const type_tree::part& each : type.parts) parts.push_back(&each);
  std::stable_sort(parts.begin(), parts.end(), [](auto* a, auto* b) { return a->offset < b->offset; });
  return parts;
}

}  // namespace fusion

void require_memberwise(const type_tree& record, std::size_t arguments) {
  if (fusion::construction_of(record).memberwise.contains(arguments)) return;
  throw error(fmt::format(
      "a traced functor builds {0} from {1} values, but its constructor does not simply store them, and cannot be "
      "traced. Give fl::make<{0}> the value of each member.",
      record.name, arguments));
}

}  // namespace fuselage::detail
