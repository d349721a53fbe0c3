// Vectors, pointers and references.
#include <forward_list>
#include <fuselage/stl.hpp>
#include <iterator>
#include <list>
#include <sstream>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;

struct tagged {
  int tag = 9;
  float weight = 0.5F;
  bool operator==(const tagged& other) const { return tag == other.tag; }
};
FUSELAGE_STRUCT(tagged, tag, weight);

TEST_CASE("a device_vector follows a std::vector through random edits") {
  std::mt19937 bits(3);
  ints model;
  stl::device_vector<int> v;
  for (int turn = 0; turn < 400; ++turn) {
    const auto up_to = [&](std::size_t most) { return static_cast<int>(bits() % (most + 1)); };
    const int at = up_to(model.size());
    const int count = up_to(9);
    const int end = at + up_to(model.size() - at);
    const ints added = random_items(count, 0, 99, turn);
    const auto edit = [&, choice = up_to(11)](auto& items) -> std::ptrdiff_t {
      const auto place = [&](auto returned) { return returned - items.begin(); };
      if (choice == 0) return place(items.insert(items.begin() + at, turn));
      if (choice == 1) return place(items.insert(items.cbegin() + at, count, turn));
      if (choice <= 3) return place(items.insert(items.begin() + at, added.begin(), added.end()));
      if (choice == 4) return place(items.erase(items.begin() + at, items.begin() + end));
      if (choice == 5) items.push_back(turn);
      if (choice == 6) items.resize(at + count);
      if (choice == 7) items.resize(end + count, turn);
      if (choice == 8) items.reserve(at * 3);
      if (choice == 9) items.shrink_to_fit();
      if (choice == 10 && !items.empty()) items.front() = items.back(), items.pop_back();
      if (choice == 11 && count == 0) items.assign(at, turn);
      return 0;
    };
    REQUIRE(edit(v) == edit(model));
    REQUIRE(v == model);
    REQUIRE(v.capacity() >= v.size());
  }
}

TEST_CASE("vectors convert between host and device, and between element types") {
  const std::list<double> listed{1.5, 2.5, 3.5};
  const stl::device_vector<int> whole(listed.begin(), listed.end());
  const stl::device_vector<float> real = whole;
  stl::host_vector<long> back = real;
  CHECK(back == std::vector<long>{1, 2, 3});
  CHECK(whole == back);
  CHECK(back == whole);
  CHECK(whole == real);
  CHECK(whole != stl::device_vector<int>{1, 2});

  back = stl::device_vector<int>(2, 8);
  back.insert(back.begin() + 1, whole.rbegin(), whole.rend());
  CHECK(back == std::vector<long>{8, 3, 2, 1, 8});

  std::istringstream text("4 5 6");
  stl::device_vector<int> read{std::istream_iterator<int>(text), std::istream_iterator<int>()};
  CHECK(read == ints{4, 5, 6});
  read = real;
  CHECK(read == whole);
  read = back;
  CHECK(read.size() == 5);
  read = {7};
  CHECK(read == ints{7});
  CHECK(stl::device_vector<int>(stl::counting_iterator<int>(2), stl::counting_iterator<int>(4)) == ints{2, 3});
}

TEST_CASE("vectors of bools hold real bools") {
  stl::host_vector<bool> host(3, true);
  *host.data() = false;
  stl::device_vector<bool> device = host;
  CHECK(stl::count(device.begin(), device.end(), true) == 2);
  device[1] = false;
  host = device;
  CHECK(device == host);
  CHECK(stl::count(host.begin(), host.end(), true) == 1);
  device = host;
  CHECK(device == std::vector<bool>{false, false, true});
}

TEST_CASE("a struct keeps its default members and its own equality") {
  stl::device_vector<tagged> v(2);
  CHECK(static_cast<tagged>(v[1]).weight == 0.5F);
  v[0] = tagged{9, 2.0F};
  CHECK(v == stl::device_vector<tagged>(2));
  CHECK(v[0] == v[1]);
}

TEST_CASE("copying a device_vector copies, and moving or swapping it does not") {
  stl::device_vector<int> a{1, 2};
  stl::device_vector<int> b = a;
  b[0] = 5;
  CHECK(a[0] == 1);
  const auto memory = b.data();
  swap(a, b);
  const stl::device_vector<int> c = std::move(a);
  CHECK(c.data() == memory);
  b.insert(b.end(), b.begin(), b.end());
  CHECK(b == ints{1, 2, 1, 2});
  b.assign(b.begin() + 1, b.end());
  CHECK(b == ints{2, 1, 2});
}

TEST_CASE("a position outside a device_vector is refused, and nothing is lost") {
  stl::device_vector<int> v{1, 2};
  CHECK_THROWS_AS(v[2], fl::out_of_range);
  CHECK_THROWS_AS(v.erase(v.end()), fl::out_of_range);
  CHECK_THROWS_AS(stl::device_vector<int>().pop_back(), fl::out_of_range);
  CHECK_THROWS_AS(v.resize(std::size_t{1} << 50), fl::out_of_memory);
  CHECK_THROWS_AS(v.resize(-1), fl::error);
  CHECK_THROWS_AS(stl::reduce(v.end(), v.begin()), fl::error);
  CHECK_THROWS_AS(stl::sort(v.end(), v.begin()), fl::error);
  CHECK(v == ints{1, 2});
}

TEST_CASE("data passes to and from pipelines with no copy") {
  fl::vector<int> made = fl::iota<int>(6) | fl::filter([](auto x) { return x % 2 == 1; });
  const int* memory = made.data();
  stl::device_vector<int> v = std::move(made);
  CHECK(v.data().get() == memory);
  CHECK(v == ints{1, 3, 5});
  CHECK(fl::span(v).data() == memory);
  fl::eval((fl::span(v) * 2) | fl::store(fl::span(v)));
  v.pop_back();
  fl::vector<int> back = std::move(v);
  CHECK(back.data() == memory);
  stl::reverse(stl::device, back.data(), back.data() + back.size());
  CHECK(back.to_host() == ints{6, 2});
  CHECK(stl::device_vector<int>(back + 1) == ints{7, 3});

  const auto failed = [&] { return stl::device_vector<int>(fl::eval(back | fl::gather(back))); };
  CHECK_THROWS_AS(failed(), fl::out_of_range);
  forget_errors();
}

TEST_CASE("a device_reference acts as a reference") {
  stl::device_vector<int> v{1, 2, 3};
  v[0] += 4;
  v[0] <<= 1;
  CHECK(v[1]++ == 2);
  CHECK(--v[2] == 2);
  v[2] *= 1.5;
  CHECK(v == ints{10, 3, 3});
  stl::swap(v[0], v[1]);
  CHECK(v[0] + v[1] * v[2] == 33);
  CHECK(&v[1] == v.data() + 1);
  CHECK(&stl::raw_reference_cast(v[1]) == stl::raw_pointer_cast(v.data()) + 1);
  CHECK(stl::count(v.begin(), v.end(), v[0]) == 2);

  stl::device_vector<double> wide(1);
  wide[0] = v[1];
  std::ostringstream text;
  text << wide[0] << v.front();
  CHECK(text.str() == "103");

  stl::device_vector<fl::complex<float>> z(2, {1, 2});
  z[0] *= z[1];
  CHECK(z[0] == fl::complex<float>(-3, 4));
}

TEST_CASE("device_malloc's memory lasts until device_free") {
  const stl::device_ptr<int> items = stl::device_malloc<int>(4);
  stl::uninitialized_fill_n(items, 4, 2);
  CHECK(stl::reduce(items, items + 4) == 8);
  CHECK(stl::device_pointer_cast(items.get()) == items);
  CHECK(items != nullptr);
  CHECK_MENTIONS(message_of([&] { stl::device_free(items + 1); }), "device_malloc did not give");
  stl::device_free(items);
  CHECK_THROWS_AS(stl::device_free(items), fl::error);
  stl::device_free(stl::device_malloc(16));
  stl::device_free(nullptr);
}

TEST_CASE("copy crosses between any host range and any device range") {
  const std::forward_list<short> listed{1, 2, 3};
  stl::device_vector<int> v(3);
  stl::device_vector<float> w(3);
  CHECK(stl::copy(listed.begin(), listed.end(), v.rbegin()) == v.rend());
  stl::copy_n(listed.begin(), 3, w.begin());

  std::vector<std::tuple<int, float>> pairs;
  stl::copy_n(stl::make_zip_iterator(v.begin(), w.begin()), 3, std::back_inserter(pairs));
  CHECK(pairs == std::vector<std::tuple<int, float>>{{3, 1}, {2, 2}, {1, 3}});
  stl::copy(pairs.rbegin(), pairs.rend(), stl::make_zip_iterator(v.begin(), w.begin()));
  int plain[3] = {};
  CHECK(stl::copy(v.begin(), v.end(), plain) == plain + 3);
  CHECK(plain[2] == 3);
}
