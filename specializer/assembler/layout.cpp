#include "specializer/assembler/layout.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include <loopsmith/error.hpp>

namespace loopsmith::assembler {
namespace {

constexpr std::uint8_t short_jmp = 0xEB;
constexpr std::uint8_t near_jmp = 0xE9;

// Each round can push one more jump out of range. After this many, all are made long, to keep the time
// linear.
constexpr int most_rounds = 24;

bool is_conditional(std::uint8_t opcode) { return (opcode & 0xF0U) == 0x70; }

[[noreturn]] void throw_too_large() {
  throw Error("the code is larger than " + std::to_string(most_code_bytes >> 20U) + " MiB");
}

void put_int32(std::span<std::uint8_t> field, std::int64_t value) {
  const auto narrow = static_cast<std::int32_t>(value);
  if (narrow != value) throw Error("an offset from a label does not fit in 32 bits");
  std::memcpy(field.data(), &narrow, sizeof narrow);
}

}  // namespace

void fill_with_nops(std::span<std::uint8_t> bytes) {
  // The forms that the processor manuals recommend, by length, and the two longer ones of GNU as.
  using namespace std::string_view_literals;
  constexpr std::array forms{""sv,
                             "\x90"sv,
                             "\x66\x90"sv,
                             "\x0F\x1F\x00"sv,
                             "\x0F\x1F\x40\x00"sv,
                             "\x0F\x1F\x44\x00\x00"sv,
                             "\x66\x0F\x1F\x44\x00\x00"sv,
                             "\x0F\x1F\x80\x00\x00\x00\x00"sv,
                             "\x0F\x1F\x84\x00\x00\x00\x00\x00"sv,
                             "\x66\x0F\x1F\x84\x00\x00\x00\x00\x00"sv,
                             "\x66\x2E\x0F\x1F\x84\x00\x00\x00\x00\x00"sv,
                             "\x66\x66\x2E\x0F\x1F\x84\x00\x00\x00\x00\x00"sv};
  // The longer no-ops are newer than some 32-bit processors.
  constexpr std::size_t longest = sizeof(void*) == 8 ? forms.size() - 1 : 1;
  while (!bytes.empty()) {
    const std::string_view form = forms.at(std::min(bytes.size(), longest));
    std::ranges::copy(form, bytes.begin());
    bytes = bytes.subspan(form.size());
  }
}

Layout::Section Layout::split() { return std::exchange(section_, Section{++last_split_}); }

Layout::Mark Layout::new_mark() {
  const auto mark = static_cast<Mark>(marks_.size());
  marks_.push_back({{mark}});
  return mark;
}

void Layout::place(Mark mark) { pieces_.push_back({Kind::mark, section_, static_cast<std::uint32_t>(mark)}); }

void Layout::redirect(Mark mark, Mark other, std::int64_t addend) {
  marks_[static_cast<std::size_t>(mark)].stands_for = {other, addend};
}

Layout::PieceId Layout::add(Kind kind, ByteView bytes, std::size_t field, Reference target) {
  if (pool_.size() + bytes.size() > most_code_bytes) throw_too_large();
  const std::size_t size = kind == Kind::skip ? 0 : bytes.size() + (kind == Kind::jump ? 1 : 0);
  pieces_.push_back({kind, section_, static_cast<std::uint32_t>(pool_.size()),
                     static_cast<std::uint32_t>(bytes.size()), static_cast<std::uint32_t>(field), target, 0,
                     size});
  pool_.insert(pool_.end(), bytes.begin(), bytes.end());
  return static_cast<PieceId>(pieces_.size() - 1);
}

Layout::PieceId Layout::add(ByteView bytes) { return add(Kind::bytes, bytes, 0, {}); }

Layout::PieceId Layout::add_relative(ByteView bytes, std::size_t field, Reference target) {
  return add(Kind::relative, bytes, field, target);
}

void Layout::add_difference(Reference target, Mark base) {
  add(Kind::difference, std::array<std::uint8_t, 4>{}, static_cast<std::size_t>(base), target);
}

void Layout::add_jump(ByteView opcode, Reference target) { add(Kind::jump, opcode, 0, target); }

void Layout::add_skip(Mark target) { add(Kind::skip, {&short_jmp, 1}, 0, {target}); }

void Layout::align(std::uint64_t boundary, std::uint32_t most, std::optional<std::uint8_t> fill) {
  if (!std::has_single_bit(boundary) || boundary > widest_alignment) {
    throw Error("an alignment must be a power of two, and at most 64 bytes");
  }
  pieces_.push_back({.kind = Kind::align,
                     .section = section_,
                     .index = static_cast<std::uint32_t>(boundary),
                     .field = most,
                     .fill = fill});
}

void Layout::note(inspect::Note::Kind kind, std::string text) {
  pieces_.push_back({Kind::note, section_, static_cast<std::uint32_t>(notes_.size())});
  notes_.push_back({0, kind, std::move(text)});
}

std::size_t Layout::offset_of(Mark mark) const {
  const Reference& place = marks_[static_cast<std::size_t>(mark)].stands_for;
  return marks_[static_cast<std::size_t>(place.mark)].offset + place.addend;
}

std::int64_t Layout::distance(const Piece& piece) const {
  const std::size_t from =
      piece.kind == Kind::difference ? offset_of(Mark{piece.field}) : piece.offset + piece.size;
  return static_cast<std::int64_t>(offset_of(piece.target.mark) + piece.target.addend - from);
}

// `loop` and `jrcxz` have no long form. Each becomes `loop taken; jmp short next; taken: jmp target; next:`.
std::size_t Layout::long_size(const Piece& jump) const {
  const std::uint8_t opcode = pool_[jump.index];
  return opcode == short_jmp ? 5 : is_conditional(opcode) ? 6 : jump.length + 8;
}

std::size_t Layout::assign_offsets() {
  std::size_t offset = 0;
  for (Piece& piece : pieces_) {
    if (piece.kind == Kind::align) {
      const std::size_t padding = (piece.index - offset % piece.index) % piece.index;
      piece.size = padding <= piece.field ? padding : 0;
    }
    if (piece.kind == Kind::mark) marks_[piece.index].offset = offset;
    piece.offset = offset;
    offset += piece.size;
  }
  if (offset > most_code_bytes) throw_too_large();
  return offset;
}

bool Layout::widen_jumps(bool all) {
  bool changed = false;
  for (Piece& piece : pieces_) {
    if (piece.kind != Kind::jump && piece.kind != Kind::skip) continue;
    const std::int64_t way = distance(piece);
    const bool near = !all && way == static_cast<std::int8_t>(way);
    const std::size_t needed = !near ? long_size(piece) : way == 0 ? 0 : piece.length + 1;
    changed = changed || needed > piece.size;
    piece.size = std::max(piece.size, needed);
  }
  return changed;
}

void Layout::write(const Piece& piece, std::span<std::uint8_t> out) const {
  if (piece.kind == Kind::align) {
    if (piece.fill) {
      std::ranges::fill(out, *piece.fill);
    } else if (piece.section != Section::constants) {
      fill_with_nops(out);
    }
    return;
  }
  std::copy_n(&pool_[piece.index], piece.length, out.begin());
  if (piece.kind == Kind::bytes) return;
  if (piece.kind == Kind::relative || piece.kind == Kind::difference) {
    put_int32(out.subspan(piece.kind == Kind::relative ? piece.field : 0), distance(piece));
    return;
  }
  if (piece.size == piece.length + 1) {
    out.back() = static_cast<std::uint8_t>(distance(piece));
    return;
  }
  if (out[0] == short_jmp) {
    out[0] = near_jmp;
  } else if (is_conditional(out[0])) {
    out[1] = std::exchange(out[0], 0x0F) + 0x10;
  } else {
    std::ranges::copy(std::array<std::uint8_t, 4>{2, short_jmp, 5, near_jmp}, &out[piece.length]);
  }
  put_int32(out.last(4), distance(piece));
}

Assembled Layout::link(Mark entry) && {
  std::erase_if(pieces_, [](const Piece& piece) { return piece.kind == Kind::dropped; });
  for (std::size_t arrival = 0; Piece & piece : pieces_) piece.offset = arrival++;
  std::ranges::sort(pieces_, {}, [](const Piece& piece) { return std::pair(piece.section, piece.offset); });
  // The padding before the first constant counts as code.
  auto leading = std::ranges::find(pieces_, Section::constants, &Piece::section);
  for (; leading != pieces_.end() && leading->kind == Kind::align; ++leading)
    leading->section = Section::cold;
  std::size_t size = assign_offsets();
  for (int round = 1; widen_jumps(round >= most_rounds); ++round) size = assign_offsets();

  Assembled result;
  result.code.bytes.resize(size);
  result.code.entry = offset_of(entry);
  result.code.text_end = size;
  for (const Piece& piece : pieces_) {
    if (piece.section == Section::constants)
      result.code.text_end = std::min(result.code.text_end, piece.offset);
    if (piece.size > 0) write(piece, std::span(result.code.bytes).subspan(piece.offset, piece.size));
    if (piece.kind != Kind::note) continue;
    result.notes.push_back(std::move(notes_[piece.index]));
    result.notes.back().offset = piece.offset;
  }
  return result;
}

}  // namespace loopsmith::assembler
