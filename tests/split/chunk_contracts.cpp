// What `in_chunks` promises beside equal results: stores, memory, progress, errors and plans.
#include <atomic>
#include <numeric>
#include <sstream>

#include "tests/suite/checks.hpp"

namespace {

/// For the 10,000 ints that most cases take, this makes about 10 chunks.
auto small_chunks(std::function<bool(const fl::progress&)> report = {}) {
  auto chunks = fl::in_chunks(fl::default_device(), 1 << 24, std::move(report));
  chunks.chunk_items = 1024;
  return chunks;
}

ints counting(int length) {
  ints all(length);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

const auto is_odd = [](auto v) { return v % 2 == 1; };

/// Host memory. It notes the most that is held at once.
class measuring_allocator : public fl::allocator {
 public:
  void* allocate(std::size_t bytes, const fl::stream&) override {
    most = std::max(most.load(), held += bytes);
    return ::operator new (bytes, std::align_val_t{256});
  }
  void deallocate(void* memory, std::size_t bytes, const fl::stream&) noexcept override {
    held -= bytes;
    ::operator delete (memory, std::align_val_t{256});
  }

  std::atomic<std::size_t> held;
  std::atomic<std::size_t> most;
};

}  // namespace

TEST_CASE("chunks read the values from before the stores") {
  ints x = counting(10'000);
  const fl::span all(x);
  fl::eval((all + 1) | fl::store(all), small_chunks());
  CHECK((x.front() == 1 && x.back() == 10'000));

  fl::eval(all.subspan(0, 9'000) | fl::store(all.subspan(1'000, 9'000)), small_chunks());
  CHECK((x[999] == 1'000 && x[1'000] == 1 && x[2'500] == 1'501 && x.back() == 9'000));

  x = counting(10'000);
  fl::eval(fl::span(x) | fl::reverse() | fl::store(fl::span(x)), small_chunks());
  CHECK(ints(x.rbegin(), x.rend()) == counting(10'000));
}

TEST_CASE("chunks fill the front of an output, which may be their input") {
  ints x = counting(10'000);
  const auto odd = fl::span(x) | fl::filter(is_odd);
  ints few(4'999);
  CHECK_THROWS_AS(fl::eval(odd | fl::store_prefix(fl::span(few)), small_chunks()), fl::size_mismatch);
  CHECK_THROWS_AS(fl::eval(odd | fl::store(fl::span(few)), small_chunks()), fl::size_mismatch);
  CHECK(fl::eval(odd | fl::store_prefix(fl::span(x)), small_chunks()).get() == 5'000);
  CHECK((x[0] == 1 && x[4'999] == 9'999 && x[5'000] == 5'000));
}

TEST_CASE("chunks write several outputs, on the host and on the device") {
  const ints x = counting(10'000);
  ints doubled(x.size());
  fl::vector<int> negated(x.size());
  const auto [most, copy] = fl::eval(fl::zip(fl::span(x) * 2, -fl::span(x)) | fl::store(fl::span(doubled), negated),
                                     fl::span(x) | fl::max(), fl::span(x), small_chunks());
  CHECK((doubled.back() == 19'998 && negated[9'999] == -9'999 && most.get() == 9'999));
  CHECK(copy.to_host() == x);
  CHECK(copy.where() == fl::cpu());
}

TEST_CASE("an effect runs once for each item of all the chunks") {
  const ints x = counting(10'000);
  fl::vector<int> counts(2);
  const fl::span to(counts);
  fl::eval(fl::span(x) | fl::for_each([=](auto v) { fl::atomic_add(to[v % 2], 1); }), small_chunks());
  CHECK(counts.to_host() == ints{5'000, 5'000});
}

TEST_CASE("a tensor passes in chunks, and keeps its shape") {
  const ints x = counting(10'000);
  const fl::tensor_span<const int, 2> matrix(fl::span<const int>(x), fl::shape{1'000, 10});
  const auto [rows, columns] =
      fl::eval(matrix | fl::along(1, fl::max()), matrix | fl::along(0, fl::min()), small_chunks());
  CHECK(rows.to_host().back() == 9'999);
  CHECK(columns.to_host() == counting(10));
  CHECK(fl::eval(matrix + 1, small_chunks()).shape() == matrix.shape());

  const auto wide = matrix | fl::reshape(fl::shape{5, 2'000});
  CHECK(fl::eval(wide - fl::span(x).subspan(0, 2'000), small_chunks()).to_host().back() == 8'000);
}

TEST_CASE("progress is reported for each chunk of each pass, and can cancel") {
  const ints x = counting(10'000);
  const auto below_most = (fl::span(x) | fl::max()) - fl::span(x);
  std::vector<std::array<std::int64_t, 3>> reports;
  const auto note = [&](const fl::progress& at) {
    return reports.push_back({at.pass, at.chunks_done, at.chunks}), true;
  };
  CHECK(fl::eval(below_most, small_chunks(note))[0] == 9'999);
  REQUIRE(reports.size() == 20);
  CHECK(reports.front() == std::array<std::int64_t, 3>{0, 1, 10});
  CHECK(reports.back() == std::array<std::int64_t, 3>{1, 10, 10});

  std::int64_t done = 0;
  const auto stop = [&](const fl::progress& at) { return (done = at.chunks_done) < 3; };
  CHECK_THROWS_AS(fl::eval(below_most, small_chunks(stop)), fl::cancelled);
  CHECK(done == 3);
  const auto fail = [](const fl::progress&) -> bool { throw std::logic_error("mine"); };
  CHECK_THROWS_AS(fl::eval(below_most, small_chunks(fail)), std::logic_error);
  CHECK(fl::eval(below_most, small_chunks())[9'999] == 0);
}

TEST_CASE("the number of chunks follows the data, and not the most that a join could give") {
  const ints x = counting(10'000);
  const auto own = [](auto v) { return v; };
  std::int64_t chunks = 0;
  const auto note = [&](const fl::progress& at) { return (chunks = at.chunks) == 10; };
  const auto matches = fl::span(x) | fl::join(fl::lookup_table(fl::iota<int>(100), own), own) | fl::count();
  CHECK(fl::eval(matches, small_chunks(note)).get() == 100);
  CHECK(chunks == 10);
}

TEST_CASE("chunks stay within their memory") {
  const ints x(4 << 20, 1);
  const auto total = fl::span(x) | fl::filter(is_odd) | fl::scan(fl::plus) | fl::sum();
  const auto meter = std::make_shared<measuring_allocator>();
  fl::set_allocator(meter, fl::cpu());
  const std::int64_t got = fl::eval(total, fl::in_chunks(fl::cpu(), 1 << 20)).get();
  fl::set_allocator(nullptr, fl::cpu());
  CHECK(got == (std::int64_t{4 << 20} + 1) * (2 << 20));
  CHECK(fl::eval(total, fl::in_chunks(fl::default_device(), 1 << 20)).get() == got);
  CHECK(meter->most > 0);
  CHECK(meter->most <= 1 << 20);
}

TEST_CASE("what does not fit beside a chunk is an out_of_memory that says what to do") {
  const ints x = counting(1 << 20);
  const auto run = [&] { fl::eval(fl::span(x) | fl::distinct(), fl::in_chunks(fl::default_device(), 1 << 20)); };
  CHECK_MENTIONS(message_of<fl::out_of_memory>(run), "Give fl::in_chunks more");
  CHECK_MENTIONS(message_of([&] { fl::eval(fl::span(x), fl::in_chunks(fl::default_device(), 0)); }), "given 0 bytes");
}

TEST_CASE("a long float sum in chunks does not drift, and repeats its bits") {
  const floats x(2'000'000, 0.1F);
  const auto sum = [&] { return fl::eval(fl::span(x) | fl::sum(), small_chunks()).get(); };
  const float first = sum();
  CHECK(first == doctest::Approx(200'000).epsilon(1e-5));
  CHECK(identical(first, sum()));
}

TEST_CASE("an error in a later chunk is thrown by the evaluation") {
  forget_errors();
  ints at(10'000);
  at[7'777] = 2;
  const ints table{10, 20};
  CHECK_THROWS_AS(fl::eval(fl::span(table) | fl::gather(fl::span(at)) | fl::sum(), small_chunks()), fl::out_of_range);
  CHECK_NOTHROW(fl::wait());

  const auto none = fl::span(at) | fl::filter(is_odd);
  CHECK_MENTIONS(message_of([&] { fl::eval(none | fl::max(), small_chunks()).get(); }), "empty sequence");
  CHECK(fl::eval(none, small_chunks()).empty());
  CHECK(fl::eval(fl::span(at).subspan(0, 0) | fl::sum(), small_chunks()).get() == 0);
}

TEST_CASE("a stage that cannot be split into chunks names the way out") {
  const ints x = counting(10'000);
  const auto refusal = [](const auto& value) { return message_of([&] { fl::eval(value, small_chunks()); }); };
  CHECK_MENTIONS(refusal(fl::span(x) | fl::sort()), "sort cannot be split into chunks. Evaluate that stage apart");
  CHECK_MENTIONS(refusal(fl::span(x) | fl::median()), "cannot be split into chunks");
  CHECK_MENTIONS(refusal(fl::span(x) | fl::scan(fl::plus) | fl::reverse()), "the reversal of a computed sequence");
  CHECK_MENTIONS(message_of([&] { fl::record([&] { fl::eval(fl::span(x) + 1, small_chunks()); }); }),
                 "cannot be recorded");
  CHECK_MENTIONS(message_of([&] { fl::precompile({"cpu"}, fl::span(x) + 1, small_chunks()); }), "no shards or chunks");
}

TEST_CASE("chunks see the deferred statements before them") {
  fl::vector<int> x = counting(10'000);
  fl::fuse([&] {
    x = x + 1;
    CHECK(fl::eval(x | fl::max(), small_chunks()).get() == 10'000);
  });
}

TEST_CASE("the plan of an evaluation in chunks has one chunk's kernels") {
  const ints x = counting(10'000);
  ints out(x.size());
  const fl::counts before = fl::counters();
  const fl::plan planned = fl::explain((fl::span(x) + 1) | fl::store(fl::span(out)), small_chunks());
  CHECK(fl::counters().launches == before.launches);
  CHECK(planned.kernels().size() == 1);
  std::ostringstream text;
  text << planned;
  const int copies = fl::default_device().is_gpu() ? 1 : 0;
  CHECK(occurrences(text.str(), "upload: 4000 bytes for each of 10 chunks\nkernel 1") == copies);
  CHECK(occurrences(text.str(), "download: 4000 bytes for each of 10 chunks") == copies);
}

TEST_CASE("a chunk is uploaded once, however often a pipeline uses it") {
  const ints x = counting(10'000);
  const fl::span items(x);
  const auto total = (items * items) | fl::filter([](auto v) { return v < 100; }) | fl::sum();
  const auto of_odd = items | fl::filter([](auto v) { return v % 2 == 1; }) | fl::count();
  CHECK(fl::explain(total, of_odd, small_chunks()).transfers().size() == (fl::default_device().is_gpu() ? 1 : 0));
  const auto [sum, count] = fl::eval(total, of_odd, small_chunks());
  CHECK((sum.get() == 285 && count.get() == 5000));
}
