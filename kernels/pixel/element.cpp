#include "kernels/pixel/element.hpp"

namespace loopsmith::pixel::detail {
namespace {

constexpr std::uint64_t ones_in(int bits) { return ~std::uint64_t{0} >> (64 - bits); }

int bits_in(Expr word) { return 8 * size_of(word.type().lane); }

/// Fields may straddle the bytes of a three-byte pixel, which is then read as one word.
bool is_three_byte_word(const Format& format) {
  return format.layout == Layout::packed && format.bytes == 3 && lane_bits(format) == 0;
}

Expr combined(std::span<const Expr> parts) {
  const std::vector<Operand> operands(parts.begin(), parts.end());
  return combine(std::span<const Operand>(operands));
}

}  // namespace

Type type_of_words(Lane word, int count) {
  return count <= 4 ? Type(word, count) : type_of_words(integer_lane(2 * size_of(word), false), count / 2);
}

std::vector<Expr> split_words(Expr element, Lane word) {
  const Type type = element.type();
  const int in_lane = size_of(type.lane) / size_of(word);
  std::vector<Expr> words;
  words.reserve(type.channels * in_lane);
  for (int i = 0; i < type.channels * in_lane; ++i)
    words.push_back(bit_cast({word, in_lane}, element[i / in_lane])[i % in_lane]);
  return words;
}

Expr join_words(std::span<const Expr> words) {
  const Type type = type_of_words(words[0].type().lane, static_cast<int>(words.size()));
  const std::size_t in_lane = words.size() / type.channels;
  std::vector<Expr> lanes;
  for (std::size_t i = 0; i < words.size(); i += in_lane)
    lanes.push_back(bit_cast(type.lane, combined(words.subspan(i, in_lane))));
  return combined(lanes);
}

Expr in_order(const Format& format, Expr words) {
  return format.byte_order == ByteOrder::big && bits_in(words) > 8 ? byte_swap(words) : words;
}

Expr bits_at(std::span<const Expr> words, int offset, int bits) {
  const int width = bits_in(words[0]);
  const Expr word = words[offset / width];
  return bits == width ? word : word >> offset % width & ones_in(bits);
}

WordWriter::WordWriter(Lane word, int count)
    : words_(count, constant(word, 0)), padding_(count, ones_in(8 * size_of(word))) {}

void WordWriter::put(int offset, int bits, Expr code) {
  const int width = bits_in(words_[0]);
  Expr& word = words_[offset / width];
  word |= cast(word.type().lane, code) << offset % width;
  padding_[offset / width] &= ~(ones_in(bits) << offset % width);
}

std::vector<Expr> WordWriter::finish(bool ones) const {
  std::vector<Expr> words = words_;
  for (std::size_t i = 0; ones && i < words.size(); ++i) words[i] |= padding_[i];
  return words;
}

Expr code_in(const Format& format, Expr element, Channel channel) {
  const Field field = fields_of(format)[channel];
  element = in_order(format, element);
  if (is_three_byte_word(format)) element = bit_cast<std::uint32_t>(combine(element, 0));
  return bits_at(split_words(element, element.type().lane), field.offset, field.bits);
}

Codes codes_of(const Format& format, const Samples& samples) {
  const Components components(format);
  Codes codes;
  for (const Channel each : all_channels) {
    if (fields_of(format)[each].bits != 0)
      codes[each] = code_in(format, samples[components.index_of(each)], each);
  }
  return codes;
}

Expr element_of(const Format& format, std::size_t component, const Codes& codes) {
  const Components components(format);
  const Type type = is_three_byte_word(format) ? Lane::u32 : element_type(format, components[component]);
  WordWriter writer(type.lane, type.channels);
  for (const Channel each : channels_of(format)) {
    const Field field = fields_of(format)[each];
    if (components.index_of(each) == component) writer.put(field.offset, field.bits, codes[each]);
  }
  const Expr element = in_order(format, join_words(writer.finish(format.layout == Layout::packed)));
  return is_three_byte_word(format) ? swizzle<0, 1, 2>(bit_cast<std::uint8_t>(element)) : element;
}

Samples elements_of(const Format& format, const Codes& codes) {
  Samples samples;
  for (std::size_t i = 0; i < Components(format).size(); ++i) samples[i] = element_of(format, i, codes);
  return samples;
}

}  // namespace loopsmith::pixel::detail
