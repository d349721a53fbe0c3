// Saves the examples' pictures.
#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <system_error>

/// Writes a PPM file. Levels from 0 to 1 go from black through red and yellow to white.
inline void save_picture(const char* path, int width, const fuselage::expr<float>& levels) {
  namespace fl = fuselage;
  const auto colour = [](auto level) {
    const auto channel = [&](int k) { return fl::cast<std::uint8_t>(255 * (3 * level - k)); };  // A cast saturates.
    return std::array{channel(0), channel(1), channel(2)};
  };
  const auto pixels = (levels | fl::map(colour)).to_host();

  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << width << ' ' << pixels.size() / width << "\n255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()), std::ssize(pixels) * 3);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  std::cout << "Wrote " << path << '\n';
}
