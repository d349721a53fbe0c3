// Random lists of statements, run one by one, fused, and recorded.
// PROGRAMS says how many to try, FIRST_PROGRAM the seed of the first, and MOST_STATEMENTS how long.
#include "random_statements.hpp"

namespace random_statements {
namespace {

struct drawn_statement {
  const statement_kind* kind;
  unsigned seed;
};

struct program_text {
  std::vector<drawn_statement> statements;
  // These statements are the body of a loop.
  std::size_t loop_first = 0;
  std::size_t loop_last = 0;
  int rounds = 0;
  bool reads_on_host = false;
};

program_text draw_program(std::mt19937& bits) {
  program_text text;
  const std::size_t length = 2 + bits() % (setting("MOST_STATEMENTS", 10) - 1);
  text.reads_on_host = bits() % 2 == 0;
  if (bits() % 3 == 0) {
    text.loop_first = bits() % length;
    text.loop_last = std::min(length, text.loop_first + 1 + bits() % 3);
    text.rounds = static_cast<int>(bits() % 4);
  }
  while (text.statements.size() < length) {
    const statement_kind& kind = all_kinds[bits() % all_kinds.size()];
    const bool is_in_loop = text.statements.size() >= text.loop_first && text.statements.size() < text.loop_last;
    if (kind.also == needs::nothing || (!is_in_loop && (kind.also != needs::the_host || text.reads_on_host)))
      text.statements.push_back({&kind, static_cast<unsigned>(bits())});
  }
  return text;
}

variables draw_variables(unsigned seed) {
  std::mt19937 bits(seed);
  const std::int64_t usual = awkward_sizes[1 + bits() % (awkward_sizes.size() - 1)];
  const auto items = [&] {
    return random_items<word>(bits() % 4 == 0 ? bits() % (2 * usual) : usual, 0, 1 << 30, bits());
  };
  variables made;
  for (std::size_t k = 0; k < 3; ++k) {
    made.vectors[k] = items();
    made.thrust_vectors[k] = items();
  }
  made.filtered[0] = items();
  return made;
}

void run_text(const program_text& text, variables& all, bool loops_on_device) {
  const auto run = [&](std::size_t first, std::size_t last) {
    for (std::size_t k = first; k < last; ++k) {
      operands drawn(all, text.statements[k].seed);
      text.statements[k].kind->run(drawn);
    }
  };
  all.vectors[3] = fl::span(all.vectors[0]) + 1U;
  all.thrust_vectors[3].resize(all.thrust_vectors[0].size());
  run(0, text.loop_first);
  if (loops_on_device && text.loop_first < text.loop_last) {
    fl::scalar<int> round = 0;
    fl::repeat_while([&] { return round < text.rounds; }, 10,
                     [&] { run(text.loop_first, text.loop_last), round += 1; });
  } else {
    for (int round = 0; round < text.rounds; ++round) run(text.loop_first, text.loop_last);
  }
  run(text.loop_last, text.statements.size());
  all.vectors[3] = fl::vector<word>();
  all.thrust_vectors[3] = stl::device_vector<word>();
}

std::vector<words> contents_of(const variables& all) {
  std::vector<words> found{all.seen, {all.scalars[0].get(), all.scalars[1].get()}};
  for (const auto& each : all.vectors) found.push_back(each.to_host());
  for (const auto& each : all.thrust_vectors) found.push_back(on_host(each));
  for (const auto& each : all.filtered) found.push_back(each.to_host());
  return found;
}

longs lengths_of(const variables& all) {
  longs found;
  for (const auto& each : all.vectors) found.push_back(each.size());
  for (const auto& each : all.thrust_vectors) found.push_back(std::ssize(each));
  return found;
}

/// The position of the first variable that differs, or -1.
std::int64_t first_mismatch(const variables& all, const std::vector<words>& expected) {
  return first_difference(contents_of(all), expected);
}

void check_program(unsigned seed) {
  std::mt19937 bits(seed);
  const program_text text = draw_program(bits);
  std::string names;
  for (std::size_t k = 0; k < text.statements.size(); ++k)
    names +=
        std::string(k >= text.loop_first && k < text.loop_last ? "loop: " : "") + text.statements[k].kind->name + "; ";
  INFO("seed ", seed, ": ", names);

  variables plain = draw_variables(seed);
  const longs first_lengths = lengths_of(plain);
  const std::int64_t first_filtered = plain.filtered[0].size();
  const std::vector<words> at_first = contents_of(plain);
  run_text(text, plain, false);
  const std::vector<words> after_one = contents_of(plain);

  variables fused = draw_variables(seed);
  fl::fuse([&] { run_text(text, fused, seed % 2 == 0); });
  REQUIRE(first_mismatch(fused, after_one) == -1);
  if (text.reads_on_host) return;

  variables recorded = draw_variables(seed);
  const fl::program replay = fl::record([&] { run_text(text, recorded, true); });
  REQUIRE(first_mismatch(recorded, at_first) == -1);
  replay();
  REQUIRE(first_mismatch(recorded, after_one) == -1);
  for (int run = 0; run < 2 && lengths_of(plain) == first_lengths; ++run) {
    // A vector that the program never filters has a fixed length.
    const bool may_be_refused = plain.filtered[0].size() != first_filtered || !plain.filtered[1].empty();
    const std::string refusal = message_of<fl::size_mismatch>(replay);
    if (may_be_refused && occurrences(refusal, "Record the program again") == 1) break;
    run_text(text, plain, false);
  }
  REQUIRE(first_mismatch(recorded, contents_of(plain)) == -1);
}

}  // namespace

TEST_CASE("random programs give the same plainly, fused and recorded") {
  const unsigned first = setting("FIRST_PROGRAM", 0);
  for (unsigned seed = first; seed < first + setting("PROGRAMS", 16); ++seed) check_program(seed);
}

}  // namespace random_statements
