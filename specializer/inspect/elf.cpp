#include "specializer/inspect/elf.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "specializer/inspect/unwind.hpp"

namespace loopsmith::inspect {
namespace {

// The numbers are those of the System V ABI and its supplements for each processor.
enum SectionType : std::uint32_t { null = 0, progbits = 1, symtab = 2, strtab = 3, rela = 4, note = 7 };
enum SectionFlag : std::uint32_t { allocated = 0x2, executable = 0x4, info_is_link = 0x40 };
enum SectionIndex : std::uint32_t { text_index = 1, eh_frame_index, symbols_index, strings_index };

constexpr std::size_t header_size = 64;  // Of the file and of each section alike.
constexpr std::size_t entry_size = 24;   // Of a symbol and of a relocation alike.

struct Section {
  std::string_view name;
  SectionType type;
  Bytes content = {};
  std::size_t alignment = 1;
  std::uint32_t flags = 0;
  std::uint64_t address = 0;
  std::uint32_t link = 0;
  std::uint32_t info = 0;
};

/// The null symbol, the text section's and the function's, whose name comes first among the strings.
Bytes symbols_of(const ElfFunction& function) {
  constexpr int local_section = 0x03;
  constexpr int global_function = 0x12;
  Bytes symbols;
  symbols.resize(entry_size);
  symbols.u32(0).u8(local_section).u8(0).u16(text_index).u64(0).u64(0);
  symbols.u32(1).u8(global_function).u8(0).u16(text_index);
  return symbols.u64(function.entry).u64(function.text_end - function.entry);
}

Bytes relocation_to_entry(std::size_t field, const ElfFunction& function) {
  constexpr int r_x86_64_pc32 = 2;
  constexpr int r_aarch64_prel32 = 261;
  const int type = function.architecture == Architecture::arm64 ? r_aarch64_prel32 : r_x86_64_pc32;
  constexpr int text_symbol = 1;
  return Bytes().u64(field).u32(type).u32(text_symbol).u64(function.entry);
}

/// One object without this note would switch control-flow protection off for the whole program.
Bytes protection_note(Architecture architecture) {
  constexpr int property_note = 5;
  const std::uint32_t features = architecture == Architecture::arm64 ? 0xC000'0000 : 0xC000'0002;
  constexpr int protects_calls_and_returns = 3;  // IBT and shadow stacks, or BTI and PAC.
  Bytes bytes;
  bytes.u32(4).u32(16).u32(property_note).string("GNU");
  return bytes.u32(features).u32(4).u32(protects_calls_and_returns).align(8);
}

Bytes file_header(Architecture machine, std::size_t section_table, std::size_t sections) {
  constexpr std::array<std::uint8_t, 16> identity{0x7F, 'E', 'L', 'F', 2, 1, 1};  // 64-bit, little-endian
  constexpr int relocatable = 1;
  Bytes header;
  header.append(identity)
      .u16(relocatable)
      .u16(static_cast<int>(machine))
      .u32(1)
      .u64(0)
      .u64(0)
      .u64(section_table)
      .u32(0);
  return header.u16(header_size).u16(0).u16(0).u16(header_size).u16(sections).u16(strings_index);
}

/// Adds the sections' names to the string table.
Bytes file_of(Architecture architecture, std::vector<Section> sections) {
  std::vector<std::size_t> names;
  for (const Section& section : sections) {
    Bytes& strings = sections[strings_index].content;
    names.push_back(section.type == null ? 0 : strings.size());
    strings.string(section.name);
  }

  Bytes file;
  file.resize(header_size);
  Bytes table;
  for (std::size_t i = 0; const Section& section : sections) {
    const std::size_t position = section.type == null ? 0 : file.align(section.alignment).size();
    file.append(section.content);
    table.u32(names[i++]).u32(section.type).u64(section.flags).u64(section.address).u64(position);
    table.u64(section.content.size()).u32(section.link).u32(section.info).u64(section.alignment);
    table.u64(section.type == symtab || section.type == rela ? entry_size : 0);
  }
  const Bytes header = file_header(architecture, file.align(8).size(), sections.size());
  std::ranges::copy(header, file.begin());
  return file.append(table);
}

}  // namespace

Bytes elf_object(const ElfFunction& function) {
  const bool for_linker = !function.address;
  const std::uint64_t address = function.address.value_or(0);
  const EhFrame frame =
      eh_frame(function.architecture, function.bytes.first(function.text_end).subspan(function.entry),
               for_linker ? std::nullopt : std::optional(address + function.entry));
  constexpr int first_global = 2;
  std::vector<Section> sections{
      {"", null, {}, 0},
      {".text", progbits, Bytes().append(function.bytes), 64, allocated | executable, address},
      {".eh_frame", progbits, frame.bytes, 8, for_linker ? allocated : 0U},
      {".symtab", symtab, symbols_of(function), 8, 0, 0, strings_index, first_global},
      {".strtab", strtab, Bytes().u8(0).string(function.symbol)},
  };
  if (for_linker) {
    sections.push_back({".rela.eh_frame", rela, relocation_to_entry(frame.address_field, function), 8,
                        info_is_link, 0, symbols_index, eh_frame_index});
    sections.push_back({".note.gnu.property", note, protection_note(function.architecture), 8, allocated});
    sections.push_back({".note.GNU-stack", progbits});
  }
  return file_of(function.architecture, std::move(sections));
}

}  // namespace loopsmith::inspect
