// The passes that take each pixel from one format to another.
#include <algorithm>

#include <loopsmith/loopsmith.hpp>

#include "kernels/pixel/element.hpp"
#include "kernels/pixel/loop.hpp"
#include "kernels/pixel/resize/passes.hpp"

namespace loopsmith::pixel::detail {
namespace {

class PixelPass : public Pass {
 public:
  PixelPass(const Picture& input, const Format& format)
      : Pass(input.shape.width, input.shape.height), from(input.shape.format), to(format) {
    inputs = input.buffers;
    const Granule read = granule_of(input.shape.format);
    const Granule written = granule_of(format);
    granule = {std::max(read.columns, written.columns), std::max(read.rows, written.rows)};
  }

  [[nodiscard]] Span columns_read(std::size_t input, Span columns) const override {
    return {columns.begin / from[input].columns, from[input].elements(columns.end)};
  }
  [[nodiscard]] Span rows_read(std::size_t input, Span rows) const override {
    return {rows.begin >> from[input].y_shift, from[input].rows(rows.end)};
  }

  Components from;
  Components to;

 protected:
  void need_inputs(Run& run, Span rows) const {
    for (std::size_t i = 0; i < inputs.size(); ++i) run.need(inputs[i], rows_read(i, rows));
  }
};

Picture add(const Workshop& workshop, std::unique_ptr<PixelPass> pass, const Format& format) {
  const Components shapes = pass->to;
  const Pass& added = workshop.chain->add(std::move(pass), {shapes.begin(), shapes.end()});
  return {{added.width, added.height, format}, added.outputs};
}

class ConversionPass final : public PixelPass {
 public:
  ConversionPass(const Workshop& workshop, const Picture& input, const Variant& variant)
      : PixelPass(input, variant.destination),
        format_(variant.destination),
        has_palette_(variant.source.layout == Layout::palette),
        loop_(variant, {.options = workshop.options, .specializer = workshop.specializer}, parameters_, width,
              height, ((width & format_.subsampling.x_shift) | (height & format_.subsampling.y_shift)) != 0) {
    functions = {loop_.function()};
  }

  void produce(Run& run, Span columns, Span rows) const override {
    need_inputs(run, rows);
    Binding binding(parameters_, format_);
    if (has_palette_) binding.add_palette(run.source());
    const auto bind = [&](const Components& components, const std::vector<BufferId>& ids) {
      for (std::size_t i = 0; i < ids.size(); ++i) {
        const std::byte* first = run.row(ids[i], rows.begin >> components[i].y_shift);
        binding.add_streams(components[i], reinterpret_cast<std::uintptr_t>(first), run.stride(ids[i]), 0,
                            rows.begin >> components[i].y_shift << components[i].y_shift);
      }
    };
    bind(from, inputs);
    bind(to, outputs);
    loop_.run(binding, {columns.begin, rows.begin, columns.end, rows.end});
  }

 private:
  Format format_;
  bool has_palette_;
  Parameters parameters_ = {};
  Loop loop_;
};

/// What a loop that has one block for an element needs to know.
struct Blocks {
  explicit Blocks(const Format& blocks)
      : format(blocks), block(block_of(blocks)), word(integer_lane(word_size(blocks, block), false)) {}

  [[nodiscard]] int words() const { return block.size / size_of(word); }
  [[nodiscard]] Lane planar_lane() const { return lane_for(depth_of(format)); }
  [[nodiscard]] Type planar_type(Channel channel) const {
    return type_of_words(planar_lane(), block.columns >> subsampling_of(format, channel).x_shift);
  }
  /// From how the words are stored to what they mean, or back.
  [[nodiscard]] std::vector<Expr> translated(std::vector<Expr> all) const {
    for (Expr& each : all) each = in_order(format, format.inverted ? ~each : each);
    return all;
  }

  Format format;
  Component block;
  Lane word;
};

constexpr Kernel unpack{"unpack", [](const BakedFormat& baked, Builder& builder) {
                          const Blocks blocks(baked.format);
                          const Expr stored = builder.in(type_of_words(blocks.word, blocks.words()));
                          const std::vector<Expr> words = blocks.translated(split_words(stored, blocks.word));
                          for (const Channel each : channels_of(blocks.format)) {
                            std::vector<Expr> samples;
                            for (const int offset : sample_offsets(blocks.format, blocks.block, each)) {
                              const Expr code = bits_at(words, offset, fields_of(blocks.format)[each].bits);
                              samples.push_back(cast(blocks.planar_lane(), code));
                            }
                            builder.out(blocks.planar_type(each)) = join_words(samples);
                          }
                        }};

/// The samples of the block's pixels from `columns` on stay as they are, since they may be another image's.
void describe_packing(const BakedFormat& baked, int columns, Builder& builder) {
  const Blocks blocks(baked.format);
  std::array<std::vector<Expr>, 4> samples;
  for (const Channel each : channels_of(blocks.format))
    samples[each] = split_words(builder.in(blocks.planar_type(each)), blocks.planar_lane());
  InOut<Any> stored = builder.in_out(type_of_words(blocks.word, blocks.words()));
  const std::vector<Expr> old = blocks.translated(split_words(stored, blocks.word));
  WordWriter writer(blocks.word, blocks.words());
  for (const Channel each : channels_of(blocks.format)) {
    const int bits = fields_of(blocks.format)[each].bits;
    int i = 0;
    for (const int offset : sample_offsets(blocks.format, blocks.block, each)) {
      const bool given = i << subsampling_of(blocks.format, each).x_shift < columns;
      writer.put(offset, bits, given ? samples[each][i] : bits_at(old, offset, bits));
      ++i;
    }
  }
  stored = join_words(blocks.translated(writer.finish(false)));
}

constexpr Kernel pack{"pack", [](const BakedFormat& baked, int columns, Builder& builder) {
                        describe_packing(baked, columns, builder);
                      }};

/// Its loops have one block for an element. A second loop, if there is one, does the last block of a row.
class BlockPass final : public PixelPass {
 public:
  BlockPass(const Picture& input, const Format& format, const Format& blocks,
            std::vector<DynamicFunction> loops)
      : PixelPass(input, format) {
    granule.columns = block_of(blocks).columns;
    functions = std::move(loops);
  }

  void produce(Run& run, Span columns, Span rows) const override {
    need_inputs(run, rows);
    const std::int64_t whole =
        functions.size() == 1 ? columns.end : columns.end - columns.end % granule.columns;
    call(functions.front(), run, {columns.begin, whole}, rows);
    call(functions.back(), run, {whole, columns.end}, rows);
  }

 private:
  void call(const DynamicFunction& function, const Run& run, Span columns, Span rows) const {
    if (columns.empty()) return;
    std::array<Slot, 2 * (max_components + 1) + 2> slots;
    Slot* next = slots.data();
    const auto bind = [&](const Components& components, const std::vector<BufferId>& ids) {
      for (std::size_t i = 0; i < ids.size(); ++i) {
        *next++ = run.row(ids[i], rows.begin) + components[i].row_bytes(columns.begin);
        *next++ = run.stride(ids[i]);
      }
    };
    bind(from, inputs);
    bind(to, outputs);
    extent_of((columns.size() + granule.columns - 1) / granule.columns, rows.size(), false).write_to(next);
    function.pointer()(slots.data(), function.context());
  }
};

/// The first entry with the least squared distance. Colour counts premultiplied, so that what cannot be seen
/// makes no difference.
constexpr Kernel nearest_entry{
    "nearest_entry", [](const BakedFormat& baked, Builder& builder) {
      const Format& entry = baked.format;
      const auto palette = builder.add<Table<std::uint32_t>>();
      const auto visible = [&](Expr bytes) {
        const Codes codes = codes_of(entry, {bytes});
        const Expr a = entry.alpha.bits != 0 ? codes[alpha] : constant(Lane::u8, 255);
        const Expr colour = combine(codes[red], codes[green], codes[blue]);
        const bool straight = entry.alpha_mode == Alpha::straight;
        return cast<std::int32_t>(combine(straight ? mul_norm(colour, a) : colour, a));
      };
      const Expr wanted = visible(builder.in({Lane::u8, 4}));
      Expr best = constant(Lane::i32, INT32_MAX);
      for (int i = 0; i < 256; ++i) {
        const Expr entry_i = palette[constant(Lane::i32, i)];
        const Expr d = wanted - visible(bit_cast<std::uint8_t>(entry_i));
        best = min(best, (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + d[3] * d[3]) << 8 | i);
      }
      builder.out(Lane::u8) = cast<std::uint8_t>(best);
    }};

class PalettePass final : public PixelPass {
 public:
  PalettePass(const Workshop& workshop, const Picture& input, const Format& format)
      : PixelPass(input, format) {
    functions = {workshop.compile(nearest_entry, BakedFormat{input.shape.format})};
  }

  void produce(Run& run, Span columns, Span rows) const override {
    need_inputs(run, rows);
    const std::span<const PaletteEntry> palette = run.destination().palette;
    call_loop(functions[0], palette.data(), palette.size(),
              run.row(inputs[0], rows.begin) + 4 * columns.begin, run.stride(inputs[0]),
              run.row(outputs[0], rows.begin) + columns.begin, run.stride(outputs[0]),
              static_cast<std::size_t>(columns.size()), static_cast<std::size_t>(rows.size()));
  }
};

}  // namespace

Picture add_conversion(const Workshop& workshop, const Picture& from, const Format& to, Variant variant) {
  variant.draw_on(to);
  variant.source = from.shape.format;
  variant.source_alpha = variant.source.alpha_mode;
  variant.kind = SourceKind::streamed;
  variant.blend = Blend::src;
  return add(workshop, std::make_unique<ConversionPass>(workshop, from, variant), to);
}

Picture add_unpacking(const Workshop& workshop, const Picture& from) {
  const Format& blocks = from.shape.format;
  const Format planar = planar_like(blocks);
  const std::vector loops = {workshop.compile(unpack, BakedFormat{blocks})};
  return add(workshop, std::make_unique<BlockPass>(from, planar, blocks, loops), planar);
}

Picture add_packing(const Workshop& workshop, const Picture& from, const Format& to) {
  if (to.layout == Layout::palette)
    return add(workshop, std::make_unique<PalettePass>(workshop, from, to), to);
  const int columns = block_of(to).columns;
  std::vector loops = {workshop.compile(pack, BakedFormat{to}, columns)};
  const auto rest = static_cast<int>(from.shape.width % columns);
  if (rest != 0) loops.push_back(workshop.compile(pack, BakedFormat{to}, rest));
  auto pass = std::make_unique<BlockPass>(from, to, to, loops);
  pass->to = Components(block_of(to));
  return add(workshop, std::move(pass), to);
}

}  // namespace loopsmith::pixel::detail
