// half and bfloat16.
#include <tuple>

#include "checks.hpp"

static_assert(std::is_same_v<decltype(fl::half() + fl::half()), fl::half>);
static_assert(std::is_same_v<decltype(fl::half() * 2), fl::half>);
static_assert(std::is_same_v<decltype(fl::half() * 2.0F), float>);
static_assert(std::is_same_v<decltype(2.0 * fl::bfloat16()), double>);
static_assert(std::is_same_v<decltype(fl::half() + fl::bfloat16()), float>);
static_assert(std::is_same_v<decltype(fl::half() < 1), bool>);

TEST_CASE("16-bit floats have their formats' bits and limits") {
  CHECK(fl::half(1).bits() == 0x3c00);
  CHECK(fl::half(-2.5).bits() == 0xc100);
  CHECK(fl::half(65519.9F).bits() == 0x7bff);
  CHECK(fl::half(65520).bits() == 0x7c00);
  CHECK(fl::half(1e300).bits() == 0x7c00);
  CHECK(fl::bfloat16(3.14159F).bits() == 0x4049);
  CHECK(std::numeric_limits<fl::half>::max() == 65504);
  CHECK(std::numeric_limits<fl::half>::min() == 0x1p-14F);
  CHECK(std::numeric_limits<fl::half>::denorm_min() == 0x1p-24F);
  CHECK(std::numeric_limits<fl::half>::epsilon() == 0x1p-10F);
  CHECK(std::numeric_limits<fl::bfloat16>::lowest() == -0x1.fep127F);
  CHECK(std::numeric_limits<fl::bfloat16>::epsilon() == 0x1p-7F);
  CHECK(fl::isnan(std::numeric_limits<fl::bfloat16>::quiet_NaN()));
}

TEST_CASE_TEMPLATE("every 16-bit float widens exactly, and is rounded to once", T, fl::half, fl::bfloat16) {
  const int finite = std::numeric_limits<T>::infinity().bits();
  const auto bits = fl::iota<std::uint16_t>(finite - 1);
  const auto rounded = [](auto low_bits) {
    const auto low = fl::cast<double>(fl::bit_cast<T>(low_bits));
    const auto middle = (low + fl::bit_cast<T>(fl::cast<std::uint16_t>(low_bits + 1))) / 2;
    const auto bits_of = [](auto x) { return fl::cast<int>(fl::bit_cast<std::uint16_t>(fl::cast<T>(x))); };
    return std::tuple{bits_of(-low), bits_of(fl::cast<float>(middle)), bits_of(middle * (1 + 0x1p-40)),
                      bits_of(middle * (1 - 0x1p-40))};
  };
  std::vector<std::tuple<int, int, int, int>> expected;
  std::vector<std::tuple<int, int, int, int>> on_host;
  for (int low = 0; low < finite - 1; ++low) {
    expected.emplace_back(low | 0x8000, low + low % 2, low + 1, low);
    on_host.push_back(rounded(static_cast<std::uint16_t>(low)));
  }
  CHECK(first_difference(on_host, expected) == -1);
  CHECK(first_difference((bits | fl::map(rounded)).to_host(), expected) == -1);
}

TEST_CASE("kernels compute with 16-bit floats as the host does") {
  const auto mixed = [](auto a, auto b) {
    auto total = fl::sqrt(fl::abs(a)) * b + 3;
    total /= -a;
    return std::tuple{fl::cast<float>(total), fl::cast<int>(a), a < b, fl::cast<float>(fl::cast<fl::bfloat16>(b))};
  };
  const std::vector<fl::half> a{1.5, -7, 1e-7, 60000, infinity, 0.1};
  const std::vector<fl::half> b{0.3, 11, 2, 60000, -1, 1001};
  const auto results = (fl::zip(fl::vector(a), fl::vector(b)) | fl::map(mixed)).to_host();
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto [total, whole, below, coarse] = mixed(a[i], b[i]);
    CHECK(identical(std::get<0>(results[i]), total));
    CHECK(std::tuple(whole, below, coarse) ==
          std::tuple(std::get<1>(results[i]), std::get<2>(results[i]), std::get<3>(results[i])));
  }
}

TEST_CASE("16-bit floats sum as floats, and compare by value") {
  const fl::vector<fl::half> ones(5000, 1);
  const auto [total, lowest] = fl::eval(ones | fl::sum(), (ones - fl::iota<int>(5000) % 7) | fl::argmin());
  CHECK(total.get() == 5000.0F);
  CHECK(lowest.get() == 6);
  CHECK((fl::vector<fl::half>{0.0, -0.0, not_a_number, not_a_number, 2, 2} | fl::unique()).size() == 4);
}
