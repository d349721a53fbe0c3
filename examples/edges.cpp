// Usage: edges PICTURE OUTPUT.png. Draws the edges of a PNG or JPEG of up to 100 million pixels, in white on black.
#include <array>
#include <cstdint>
#include <filesystem>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>
#include <vips/vips8>

namespace fl = fuselage;

namespace {

using rgba = std::array<std::uint8_t, 4>;

constexpr std::int64_t most_pixels = 100'000'000;
constexpr float threshold = 0.1F;  // The least change in brightness across two pixels, where black to white is 1.

fl::tensor_expr<std::uint8_t, 2> find_edges(const fl::tensor<rgba, 2>& pixels) {
  using fl::offset;
  // What is transparent lies on mid grey, against which both black and white shapes have edges.
  const auto brightness = fl::map([](auto pixel) {
    const auto own = (0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2]) / 255;
    return 0.5F + (own - 0.5F) * pixel[3] / 255;
  });
  const auto blur = [](int y, int x) {
    return fl::stencil(fl::edge::clamp, offset{-2 * y, -2 * x}, offset{-y, -x}, offset{0, 0}, offset{y, x},
                       offset{2 * y, 2 * x}) |
           fl::map([](auto a, auto b, auto c, auto d, auto e) { return (a + 4 * b + 6 * c + 4 * d + e) / 16; });
  };
  const auto gradient = fl::stencil(fl::edge::clamp, offset{0, -1}, offset{0, 1}, offset{-1, 0}, offset{1, 0}) |
                        fl::map([](auto left, auto right, auto above, auto below) {
                          return fl::sqrt((right - left) * (right - left) + (below - above) * (below - above));
                        });
  const auto white_if_steep = fl::map([](auto slope) { return fl::cast<std::uint8_t>(255 * (slope > threshold)); });
  return pixels | brightness | blur(0, 1) | blur(1, 0) | gradient | white_if_steep;
}

// libvips is given sources and targets, since it would take the end of a file name such as "a[1]" for options.
fl::tensor<rgba, 2> read_picture(const char* path) try {
  if (std::filesystem::file_size(path) == 0) throw std::runtime_error("the file is empty");
  auto image = vips::VImage::new_from_source(vips::VSource::new_from_file(path), "",
                                             vips::VImage::option()->set("fail_on", VIPS_FAIL_ON_WARNING));
  const std::int64_t size = std::int64_t{image.width()} * image.height();  // So far only the header has been read.
  if (size > most_pixels) throw std::runtime_error("the picture has more than 100 million pixels");

  // The fourth band is the picture's own alpha if it has one, and otherwise the added one, which is opaque.
  image = image.autorot().colourspace(VIPS_INTERPRETATION_sRGB).bandjoin(255);
  image = image.extract_band(0, vips::VImage::option()->set("n", 4)).cast(VIPS_FORMAT_UCHAR);
  std::vector<rgba> pixels(size);
  image.write(vips::VImage::new_from_memory(pixels.data(), size * sizeof(rgba), image.width(), image.height(), 4,
                                            VIPS_FORMAT_UCHAR));
  return {fl::shape{image.height(), image.width()}, pixels};
} catch (const vips::VError& failure) {
  throw std::runtime_error(std::string("it cannot be read as a whole PNG or JPEG picture. ") + failure.what());
}

void write_png(const char* path, const fl::tensor_expr<std::uint8_t, 2>& picture) {
  const auto [rows, columns] = picture.shape().extents;
  std::vector<std::uint8_t> levels = picture.to_host();
  vips::VImage::new_from_memory(levels.data(), levels.size(), columns, rows, 1, VIPS_FORMAT_UCHAR)
      .pngsave_target(vips::VTarget::new_to_file(path));
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) {
    std::cerr << "Usage: edges PICTURE OUTPUT.png\nThe picture is a PNG or JPEG of up to 100 million pixels.\n";
    return 2;
  }
  g_setenv("VIPS_WARNING", "0", FALSE);  // Otherwise libvips prints a warning for each part of a damaged picture.
  if (VIPS_INIT(words[0]) != 0) vips_error_exit(nullptr);
  vips_block_untrusted_set(TRUE);  // Leaves out the decoders that are not hardened against damaged files.
  const char* path = words[1];     // The file that a failure is about.
  try {
    if (std::error_code absent; std::filesystem::equivalent(words[1], words[2], absent))
      throw std::runtime_error("the output would replace this picture. Give it another name");
    const fl::tensor<rgba, 2> pixels = read_picture(path);
    path = words[2];
    write_png(path, find_edges(pixels));
    std::cout << "Wrote " << path << '\n';
  } catch (const std::exception& failure) {
    std::cerr << "edges: " << path << ": " << failure.what() << '\n';
    return 1;
  }
}
