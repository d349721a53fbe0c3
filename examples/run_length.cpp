// Run-length encoding: each run of equal bytes becomes that byte and a count.
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <string_view>
#include <vector>

namespace fl = fuselage;

int main(int count, char** words) try {
  const std::string_view given = count > 1 ? words[1] : "aaabccccdd";
  const fl::vector<char> text = std::vector<char>(given.begin(), given.end());

  const auto runs = fl::full(text.size(), 1) | fl::reduce_by_key(text, fl::plus);

  std::cout << fl::explain(runs) << "Runs:";
  for (const auto& [byte, length] : fl::eval(runs).to_host()) std::cout << ' ' << length << byte;
  std::cout << '\n';
} catch (const fl::error& failure) {
  std::cerr << "run_length: " << failure.what() << '\n';
  return 1;
}
