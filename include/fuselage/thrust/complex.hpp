// `thrust::complex`, which streams write and read as `(real,imag)`.
#pragma once

#include <complex>
#include <fuselage/stl/complex.hpp>
#include <fuselage/thrust/core.hpp>
#include <istream>
#include <ostream>

namespace fuselage::detail::complex_functions {

template <std::floating_point T>
std::ostream& operator<<(std::ostream& out, const complex<T>& z) {
  return out << std::complex<T>(z);
}

template <std::floating_point T>
std::istream& operator>>(std::istream& in, complex<T>& z) {
  if (std::complex<T> read; in >> read) z = read;
  return in;
}

}  // namespace fuselage::detail::complex_functions
