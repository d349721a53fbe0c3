#include <fuselage/fuselage.hpp>
#include <iostream>

namespace fl = fuselage;

int main() {
  for (const fl::device where : {fl::cpu(), fl::default_device()}) {
    const fl::vector<int> x({1, -5, 2, 3}, where);
    const auto total = x | fl::filter([](auto v) { return v > 0; }) | fl::scan(fl::plus) | fl::sum();
    if (fl::explain(total).kernels()[0].cuda_source().empty()) return 1;
    std::cout << where.name() << ": " << total.get() << '\n';
  }
}
