// What a cubin asks of the driver.
#pragma once

#include <elf.h>

#include <cstring>
#include <stdexcept>
#include <string>

/// Throws unless `bytes` are a cubin that imports no function, beside those that printf and assert call.
/// The driver reserves a large stack for every thread of a kernel that calls into it.
inline void check_cubin(const std::string& name, const std::string& bytes) {
  if (!bytes.starts_with(ELFMAG)) throw std::runtime_error(name + " gave no cubin");
  const auto read = [&]<class Record>(Record record, std::size_t at) {
    std::memcpy(&record, &bytes.at(at), sizeof record);
    return record;
  };
  const auto file = read(Elf64_Ehdr{}, 0);
  const auto section = [&](std::size_t k) { return read(Elf64_Shdr{}, file.e_shoff + k * file.e_shentsize); };
  std::string imports;
  bool has_kernel = false;
  for (int k = 0; k < file.e_shnum; ++k) {
    const Elf64_Shdr table = section(k);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += table.sh_entsize) {
      const auto symbol = read(Elf64_Sym{}, table.sh_offset + at);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const std::string called = &bytes.at(section(table.sh_link).sh_offset + symbol.st_name);
      has_kernel |= symbol.st_shndx != SHN_UNDEF;
      if (symbol.st_shndx == SHN_UNDEF && called != "vprintf" && called != "__assertfail") imports += " " + called;
    }
  }
  if (!has_kernel) throw std::runtime_error(name + " defines no function");
  if (!imports.empty()) throw std::runtime_error(name + " imports" + imports);
}
