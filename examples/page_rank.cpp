// PageRank of a made-up web, in which a few pages get most of the links. A step is a sparse matrix times a vector.
#include <fuselage/fuselage.hpp>
#include <iomanip>
#include <iostream>
#include <tuple>

namespace fl = fuselage;

int main() try {
  constexpr int pages = 100'000;
  constexpr int links = 400'000;
  constexpr double damping = 0.85;
  const auto scatter = [](unsigned factor) { return fl::cast<double>(fl::iota<unsigned>(links) * factor) * 0x1p-32; };
  const auto skewed = scatter(2654435761U);
  const auto some = scatter(3266489917U);
  const auto from = fl::cast<int>(some * 0.9 * pages);  // The last tenth of the pages link to none.
  const auto to = fl::cast<int>(skewed * skewed * skewed * pages);

  // The links in compressed rows: each page has the pages that link to it, each once.
  const fl::vector edges = fl::zip(to, from) | fl::distinct();
  const fl::vector sources = edges | fl::member<1>();
  const fl::vector offsets = fl::iota<int>(pages + 1) | fl::lower_bound(edges | fl::member<0>());
  const fl::vector degrees = sources | fl::histogram(pages, 0, pages);

  fl::vector<double> rank(pages, 1.0 / pages);
  int steps = 0;
  for (double change = 1; change > 1e-9; ++steps) {
    const auto stranded = fl::select(degrees == 0, rank, 0.0) | fl::sum();
    const auto received =
        (rank / degrees) | fl::gather(sources) | fl::per_segment(offsets, [](auto row) { return row | fl::sum(); });
    const fl::vector next = (1 - damping + damping * stranded) / pages + damping * received;
    change = (fl::abs(next - rank) | fl::sum()).get();
    rank = next;
  }

  std::cout << std::fixed << std::setprecision(6) << "After " << steps << " steps the ranks add up to "
            << (rank | fl::sum()).get() << '\n';
  for (const auto& [share, page] : (fl::zip(rank, fl::iota(pages)) | fl::top_k(3)).to_host())
    std::cout << "Page " << page << ": " << share << '\n';
} catch (const fl::error& failure) {
  std::cerr << "page_rank: " << failure.what() << '\n';
  return 1;
}
