// Tuples, vectors and expressions as text.
#include <iomanip>
#include <sstream>

#include "checks.hpp"

namespace {

using namespace fl::tuple_io;

template <class... X>
std::string printed(const X&... x) {
  std::ostringstream out;
  (out << ... << x);
  return out.str();
}

using nested_record = std::tuple<int, std::pair<double, std::string>, std::uint8_t, unsigned>;

}  // namespace

TEST_CASE("tuples print nested, with the stream's settings") {
  CHECK(printed(std::tuple<>()) == "()");
  CHECK(printed(nested_record{-1, {2.5, "é"}, 200, 4}) == "(-1 (2.5 é) 200 4)");
  CHECK(printed(std::setprecision(2), std::setw(10), std::pair{1.234, 'x'}, 7) == "   (1.2 x)7");
  CHECK(printed(set_open('<'), set_close('>'), set_delimiter(';'), std::tuple{1, std::tuple{2, 3}}, std::tuple{4}) ==
        "<1;<2;3>><4>");
}

TEST_CASE("a tuple is read however it is spaced") {
  const nested_record expected{-1, {2.5, "word"}, 200, 4};
  for (const char* text : {"(-1 (2.5 word) 200 4)", " \t( -1\r\n(  2.5\tword ) +200 4 )\r\n"}) {
    std::istringstream in(text);
    nested_record read;
    CHECK((in >> read).good());
    CHECK((read == expected));
  }
  for (const char* text : {"[-1,[2.5,word],200,4]", "[ -1 , [2.5, word ] ,200 ,4 ]"}) {
    std::istringstream in(text);
    nested_record read;
    in >> set_open('[') >> set_close(']') >> set_delimiter(',') >> read;
    CHECK((read == expected));
  }
}

TEST_CASE("tuples with blank brackets are lines of a table") {
  std::istringstream in("1,2\r\n3, 4");
  in >> set_open(' ') >> set_close(' ') >> set_delimiter(',');
  ints all;
  for (int a = 0, b = 0; in >> std::tie(a, b);) all.insert(all.end(), {a, b});
  CHECK(all == ints{1, 2, 3, 4});
}

TEST_CASE("malformed input sets failbit, and leaves the tuple as it was") {
  const nested_record before{9, {9, "old"}, 9, 9};
  for (const char* text : {"", "1 (2 a) 3 4)", "(1 (2 a) 3 4", "(1 (2 a) 3)", "(1 (2 a) 3 4 5)", "(1 2 a 3 4)",
                           "(x (2 a) 3 4)", "(1,(2,a),3,4)", "(1 (2 ) 3 4)", "(1 (2 a) 256 4)", "(1 (2 a) 3 -4)",
                           "(1 (2 a) 3 4.5)", "(99999999999 (2 a) 3 4)", "(1 (2a) 3 4)"}) {
    CAPTURE(std::string(text));
    std::istringstream in(text);
    nested_record read = before;
    CHECK((in >> read).fail());
    CHECK((read == before));
  }
}

TEST_CASE("vectors, expressions and the library's numbers print") {
  const fl::vector<int> x{1, 2, 3};
  CHECK(printed(x, fl::vector<int>(), fl::span(x).subspan(2)) == "[1, 2, 3][][3]");
  CHECK(printed(std::setw(2), x) == "[ 1,  2,  3]");
  CHECK(printed(x | fl::sum()) == "6");
  CHECK(printed(std::boolalpha, fl::zip(x, x > 1)) == "[(1 false), (2 true), (3 true)]");
  CHECK(printed(fl::vector<std::uint8_t>{65}, fl::vector<bool>{true}) == "[65][1]");

  std::stringstream text;
  text << fl::complex(1.5F, -2.0F) << fl::half(0.25);
  CHECK(text.str() == "(1.5 -2)0.25");
  fl::complex<float> z;
  fl::half h{};
  text >> z >> h;
  CHECK(z + h == fl::complex(1.75F, -2.0F));
}
