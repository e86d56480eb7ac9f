// In a row's text, each % code stands for a field of the word:
//
//   d n m a   a register's number, from bit 0, 5, 16 or 10       T W   the lanes, and those of twice the size
//   D N M     likewise as a general register, or xzr             h     "2" for the upper half
//   R S       d and n as a general register, or sp               # E   a count or index; a lane's letter
//   r s       the register of an access; its mnemonic's suffix   1-4   a list of so many registers
//   o u p x   its offset: scaled, unscaled, of a pair; its shift l     one lane of a register
//   i j k y   immediates: 12 bits, 6 bits, 16 bits, a shift      @ c   where it reaches; a condition
#include "specializer/targets/arm64/instructions.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "specializer/vector/loop.hpp"

namespace loopsmith::arm64 {
namespace {

/// Where an instruction has its size of lane and its count.
enum class Sizing : std::uint8_t { none, integer, real, half, left, right, element, byte_index };

struct Form {
  std::string_view operands;
  Word fields;
  Sizing sizing;
};

// clang-format off
namespace forms {
constexpr Form same         {" v%d.%T, v%n.%T, v%m.%T",         0x00DF03FF, Sizing::integer};
constexpr Form unary        {" v%d.%T, v%n.%T",                 0x00C003FF, Sizing::integer};
constexpr Form pairs        {" v%d.%W, v%n.%T",                 0x00C003FF, Sizing::integer};
constexpr Form lengthen     {"%h v%d.%W, v%n.%T, v%m.%T",       0x40DF03FF, Sizing::integer};
constexpr Form widen        {"%h v%d.%W, v%n.%W, v%m.%T",       0x40DF03FF, Sizing::integer};
constexpr Form narrow       {"%h v%d.%T, v%n.%W, v%m.%W",       0x40DF03FF, Sizing::integer};
constexpr Form narrow_unary {"%h v%d.%T, v%n.%W",               0x40C003FF, Sizing::integer};
constexpr Form bytes        {" v%d.16b, v%n.16b, v%m.16b",      0x001F03FF, Sizing::none};
constexpr Form bytes_unary  {" v%d.16b, v%n.16b",               0x000003FF, Sizing::none};
constexpr Form dot          {" v%d.4s, v%n.16b, v%m.16b",       0x001F03FF, Sizing::none};
constexpr Form table        {" v%d.16b, {v%n.16b}, v%m.16b",    0x001F03FF, Sizing::none};
constexpr Form extract      {" v%d.16b, v%n.16b, v%m.16b, #%#", 0x001F7BFF, Sizing::byte_index};
constexpr Form element      {" v%d.%T, v%n.%E[%#]",             0x001F03FF, Sizing::element};
constexpr Form left         {" v%d.%T, v%n.%T, #%#",            0x007F03FF, Sizing::left};
constexpr Form right        {" v%d.%T, v%n.%T, #%#",            0x007F03FF, Sizing::right};
constexpr Form left_long    {"%h v%d.%W, v%n.%T, #%#",          0x403F03FF, Sizing::left};
constexpr Form right_narrow {"%h v%d.%T, v%n.%W, #%#",          0x403F03FF, Sizing::right};
constexpr Form real         {" v%d.%T, v%n.%T, v%m.%T",         0x005F03FF, Sizing::real};
constexpr Form real_unary   {" v%d.%T, v%n.%T",                 0x004003FF, Sizing::real};
constexpr Form real_long    {"%h v%d.%W, v%n.%T",               0x404003FF, Sizing::half};
constexpr Form real_narrow  {"%h v%d.%T, v%n.%W",               0x404003FF, Sizing::half};
}  // namespace forms
// clang-format on

struct Row {
  std::string_view mnemonic;
  Word bits;
  Form form;
};

/// The vector instructions come first, in the order of their enumeration.
constexpr std::array rows{
#define LOOPSMITH_VECTOR(name, bits, form, work, traits) Row{#name, bits, forms::form},
#define LOOPSMITH_SCALAR(name, bits, fields, text) Row{"", bits, {text, fields, Sizing::none}},
#include "specializer/targets/arm64/instructions.inc"
};

using namespace traits;
constexpr std::array instructions{
#define LOOPSMITH_VECTOR(name, bits, form, work, traits) Instruction{A::name, Work::work, traits},
#define LOOPSMITH_SCALAR(name, bits, fields, text)
#include "specializer/targets/arm64/instructions.inc"
};
static_assert(operations.size() + instructions.size() <= 256);

/// Doubles take longer to divide, and are converted in one pass where floats take two.
constexpr auto on_doubles = [] {
  auto all = instructions;
  for (Instruction& each : all)
    each.work = each.work == Work::divide_32 ? Work::divide_64
                : each.work == Work::convert ? Work::multiply
                                             : each.work;
  return all;
}();

constexpr int field(Word word, unsigned from, unsigned width) {
  return static_cast<int>(word >> from & ((1U << width) - 1));
}
constexpr int signed_field(Word word, unsigned from, unsigned width) {
  return (field(word, from, width) ^ 1 << (width - 1)) - (1 << (width - 1));
}

const Row* find_row(Word word) {
  const auto* found =
      std::ranges::find_if(rows, [&](const Row& row) { return ((word ^ row.bits) & ~row.form.fields) == 0; });
  return found == rows.end() ? nullptr : found;
}

Operands operands_in(const Form& form, Word word) {
  const int half = static_cast<int>(word & form.fields) & upper_half;
  const int shift = field(word, 16, 7);
  const int width = power_at_most(shift);
  const int index = field(word, 16, 5);
  switch (form.sizing) {
    case Sizing::integer: return {1 << field(word, 22, 2), 0, half};
    case Sizing::real: return {4 << field(word, 22, 1)};
    case Sizing::half: return {2 << field(word, 22, 1), 0, half};
    case Sizing::left: return {width / 8, shift - width, half};
    case Sizing::right: return {width / 8, 2 * width - shift, half};
    case Sizing::element: return {index & -index, index >> (log2_of(index | 16) + 1)};
    case Sizing::byte_index: return {0, field(word, 11, 4)};
    default: return {};
  }
}

char letter_of(int size) { return "bhsdq"[std::min(log2_of(size), 4)]; }
std::string lanes_of(int size, int bytes) {
  return std::to_string(bytes / std::max(size, 1)) + letter_of(size);
}

std::string field_text(char code, const Form& form, Word word, std::string_view label) {
  using std::to_string;
  const auto [size, count, half] = operands_in(form, word);
  // In a load or store, the top two bits are the size of the access instead.
  const bool is_short = form.fields >> 30U == 2 && field(word, 31, 1) == 0;
  const auto general = [&](unsigned from, std::string_view last) {
    const std::string name =
        field(word, from, 5) == 31 ? std::string(last) : 'x' + to_string(field(word, from, 5));
    return is_short ? 'w' + name.substr(1) : name;
  };
  const auto shifted = [](int by) { return by == 0 ? "" : ", lsl #" + to_string(by); };
  const int d = field(word, 0, 5);
  const bool is_vector = field(word, 26, 1) != 0;
  const int scale = field(word, 30, 2) + 4 * field(word, 23, 1);
  switch (code) {
    case 'd': return to_string(d);
    case 'n': return to_string(field(word, 5, 5));
    case 'a': return to_string(field(word, 10, 5));
    case 'm': return to_string(field(word, 16, 5));
    case 'D': return general(0, "xzr");
    case 'N': return general(5, "xzr");
    case 'M': return general(16, "xzr");
    case 'R': return general(0, "sp");
    case 'S': return general(5, "sp");
    case 'T': return lanes_of(size, 8 << field(word, 30, 1));
    case 'W': return lanes_of(2 * size, register_size);
    case 'E': return {letter_of(size)};
    case 'h': return half != 0 ? "2" : "";
    case '#': return to_string(count);
    case 'r':
      return !is_vector && scale == 3 ? general(0, "xzr")
                                      : (is_vector ? letter_of(1 << scale) : 'w') + to_string(d);
    case 's': return is_vector || scale > 1 ? "" : std::string{letter_of(1 << scale)};
    case 'o': return to_string(field(word, 10, 12) << scale);
    case 'u': return to_string(signed_field(word, 12, 9));
    case 'p': return to_string(signed_field(word, 15, 7) * register_size);
    case 'x': return shifted(field(word, 12, 1) * scale);
    case 'y': return shifted(field(word, 10, 6));
    case 'i': return to_string(field(word, 10, 12)) + shifted(12 * field(word, 22, 1));
    case 'j': return to_string(field(word, 16, 6));
    case 'k': return to_string(field(word, 5, 16)) + shifted(16 * field(word, 21, 2));
    case 'c':
    case 'C':
      return std::string(std::string_view("eqnehslomiplvsvchilsgeltgtlealnv")
                             .substr(2UL * field(word, code == 'c' ? 0 : 12, 4), 2));
    case '@':
      return !label.empty() ? std::string(label)
                            : (reach_of(word) < 0 ? "." : ".+") + to_string(reach_of(word).value_or(0));
    case 'l': {
      const int lane = field(word, 14, 2) == 2 ? 4 << field(word, 10, 1) : 1 << field(word, 14, 1);
      return "{v" + to_string(d) + '.' + letter_of(lane) + "}[" +
             to_string((8 * field(word, 30, 1) + field(word, 10, 3)) / lane) + ']';
    }
    default: break;
  }
  std::string list;
  for (int i = 0; i < code - '0'; ++i)
    list += (i > 0 ? ", v" : "v") + to_string((d + i) % 32) + '.' +
            lanes_of(1 << field(word, 10, 2), register_size);
  return list;
}

}  // namespace

const Instruction& row_of(A op, int size) {
  return (size == 8 ? on_doubles : instructions)[static_cast<std::size_t>(op)];
}

Word word_of(A op, Operands operands) {
  const auto [size, count, half] = operands;
  const Row& row = rows[static_cast<std::size_t>(op)];
  const Word bits = row.bits | half;
  switch (row.form.sizing) {
    case Sizing::integer: return bits | log2_of(size) << 22;
    case Sizing::real: return bits | size / 8 << 22;
    case Sizing::half: return bits | size / 4 << 22;
    case Sizing::left: return bits | (8 * size + count) << 16;
    case Sizing::right: return bits | (16 * size - count) << 16;
    case Sizing::element: return bits | (2 * count + 1) * size << 16;
    case Sizing::byte_index: return bits | count << 11;
    default: return bits;
  }
}

Operands operands_of(A op, Word word) { return operands_in(rows[static_cast<std::size_t>(op)].form, word); }

bool is(Word word, S op) {
  const Row* row = find_row(word);
  return row != nullptr && row->bits == static_cast<Word>(op);
}

bool is_branch(Word word) {
  return std::ranges::any_of(std::array{S::b, S::b_if, S::cbz, S::cbnz, S::ret},
                             [&](S op) { return is(word, op); });
}

std::optional<int> reach_of(Word word) {
  const Row* row = find_row(word);
  if (row == nullptr || !row->form.operands.ends_with('@')) return std::nullopt;
  return 4 * (is(word, S::b) ? signed_field(word, 0, 26) : signed_field(word, 5, 19));
}

std::string text_of(Word word, std::string_view label) {
  const Row* row = find_row(word);
  if (row == nullptr) return {};
  const bool is_move = row->mnemonic == "orr" && field(word, 5, 5) == field(word, 16, 5);
  const Form& form = is_move ? forms::bytes_unary : row->form;
  std::string text(is_move ? "mov" : row->mnemonic.substr(0, row->mnemonic.find('_')));
  for (std::size_t i = 0; i < form.operands.size(); ++i) {
    if (form.operands[i] == '%') {
      text += field_text(form.operands[++i], form, word, label);
    } else {
      text += form.operands[i];
    }
  }
  if (text.ends_with(", #0]")) text.replace(text.size() - 5, 5, "]");
  return text;
}

}  // namespace loopsmith::arm64
