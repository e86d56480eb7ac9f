// Usage: contact_sheet [out.png]
// Draws every blend mode, gradient, filter, edge and stage in a labelled tile.
#include <cstdio>
#include <exception>
#include <string_view>
#include <vector>

#include <loopsmith/pixel.hpp>

#include "common/artwork.hpp"
#include "common/png.hpp"

namespace {

using example::Image;
using px::Transform;

constexpr int tile_width = 136;
constexpr int tile_height = 96;
constexpr int gap = 10;
constexpr int label_scale = 2;
constexpr int cell_height = tile_height + example::letter_height * label_scale + 2 * gap;
constexpr int columns = 7;
constexpr int rows = 7;
constexpr px::Point middle{tile_width / 2.0, tile_height / 2.0};

class Sheet {
 public:
  Sheet() {
    px::composite(image_.view(), px::Color{1, 1, 1});
    checks_.bytes = {255, 214, 214, 255};
  }

  /// Shows `tile` over a checkerboard in the next free cell.
  void add(std::string_view label, const Image& tile) {
    const int x = gap + count_ % columns * (tile_width + gap);
    const int y = gap + count_ / columns * cell_height;
    ++count_;
    const px::ImageView cell = image_.view().crop({x, y, tile_width, tile_height});
    px::composite(
        cell, px::Transformed{checks_.view(), Transform::scale(8), px::Filter::nearest, px::Edge::repeat});
    px::composite(cell, tile.view());

    const Image text = example::lettering(label, label_scale);
    px::composite(
        image_.view(), px::Color{0.15F, 0.15F, 0.2F},
        {.mask = px::Placed{text.view(), x + (tile_width - text.width) / 2, y + tile_height + gap / 2}});
  }

  /// Shows `source` drawn on `tile`.
  void add(std::string_view label, const px::Source& source, const px::Style& style = {},
           Image tile = {tile_width, tile_height}) {
    px::composite(tile.view(), source, style);
    add(label, tile);
  }

  [[nodiscard]] const Image& image() const { return image_; }

 private:
  Image image_{gap + columns * (tile_width + gap), gap + rows* cell_height, px::formats::rgb8};
  Image checks_{2, 2, px::formats::grey8};
  int count_ = 0;
};

void add_blend_modes(Sheet& sheet) {
  Image backdrop(tile_width, tile_height);
  px::composite(backdrop.view(), px::Placed{example::landscape(100, 76).view(), 4, 4});
  const Image ring = example::colour_ring(80);
  // Transformed, unlike Placed, is transparent beyond its edges, which modes such as src_in show.
  const px::Transformed source{ring.view(), Transform::translate(52, 12)};
  for (int i = 0; i < px::blend_count; ++i) {
    const auto blend = static_cast<px::Blend>(i);
    sheet.add(px::name_of(blend), source, {.blend = blend}, backdrop);
  }
}

void add_gradients(Sheet& sheet) {
  const std::vector<px::Stop> stops = {
      {0, {0.1F, 0.15F, 0.5F}}, {0.5F, {0.9F, 0.25F, 0.4F}}, {1, {1, 0.9F, 0.4F}}};
  sheet.add("linear", px::Gradient::linear({20, 10}, {116, 86}, stops));
  sheet.add("radial", px::Gradient::radial(middle, 60, stops));
  sheet.add("conic", px::Gradient::conic(middle, 0, stops));
  sheet.add("repeated", px::Gradient::linear({0, 0}, {40, 12}, stops, px::Edge::repeat));
  sheet.add("reflected", px::Gradient::radial(middle, 20, stops, px::Edge::reflect));
  sheet.add("ellipse", px::Gradient::radial({0, 0}, 60, stops, px::Edge::transparent)
                           .transformed(Transform::translate(middle.x, middle.y) * Transform::rotate(-0.4) *
                                        Transform::scale(1, 0.5)));
  sheet.add(
      "hard stops",
      px::Gradient::linear({0, 0}, {tile_width, 0},
                           {{0.25F, {0.1F, 0.15F, 0.5F}}, {0.25F, {0.9F, 0.25F, 0.4F}}, {1, {0, 0, 0, 0}}}));
}

void add_filters(Sheet& sheet) {
  const auto centred = [](const Image& image, double scale) {
    return Transform::translate(middle.x, middle.y) * Transform::rotate(0.3) * Transform::scale(scale) *
           Transform::translate(-image.width / 2.0, -image.height / 2.0);
  };
  const Image coarse = example::colour_ring(12);
  sheet.add("nearest", px::Transformed{coarse.view(), centred(coarse, 7), px::Filter::nearest});
  sheet.add("bilinear", px::Transformed{coarse.view(), centred(coarse, 7), px::Filter::bilinear});
  const Image small = example::landscape(48, 34);
  sheet.add("transparent", px::Transformed{small.view(), centred(small, 1)});
  sheet.add("pad", px::Transformed{small.view(), centred(small, 1), px::Filter::bilinear, px::Edge::pad});
  sheet.add("repeat",
            px::Transformed{small.view(), centred(small, 1), px::Filter::bilinear, px::Edge::repeat});
  sheet.add("reflect",
            px::Transformed{small.view(), centred(small, 1), px::Filter::bilinear, px::Edge::reflect});

  Image shallow(tile_width, tile_height, {1, {5, 3}, {2, 3}, {0, 2}});
  px::convert(shallow.view(), example::landscape(tile_width, tile_height).view(), {.dither = true});
  sheet.add("dither", shallow.view());
}

void add_stages(Sheet& sheet) {
  const Image picture = example::landscape(tile_width, tile_height);
  sheet.add("opacity", picture.view(), {.opacity = 0.5F});
  const Image word = example::lettering("MASK", 5);
  sheet.add("mask", picture.view(), {.mask = px::Placed{word.view(), 10, 30}});
  sheet.add("tint", picture.view(), {.tint = {0.5F, 1, 0.8F}});
  sheet.add("matrix", picture.view(), {.matrix = px::ColorMatrix::saturation(0)});
  px::Curves negative;
  for (int i = 0; i < 256; ++i) negative.red[i] = negative.green[i] = negative.blue[i] = 255 - i;
  sheet.add("curves", picture.view(), {.curves = &negative});
  sheet.add("own stage", picture.view(), {.stage = [](px::Rgba color) { return ls::round(color * 4) / 4; }});
  sheet.add("own blend", px::Placed{example::colour_ring(80).view(), 28, 8},
            {.blend = [](px::Rgb backdrop, px::Rgb source) { return backdrop + source - 0.5F; }}, picture);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    std::fputs("usage: contact_sheet [out.png]\n", stderr);
    return 2;
  }
  try {
    Sheet sheet;
    add_blend_modes(sheet);
    add_gradients(sheet);
    add_filters(sheet);
    add_stages(sheet);
    const char* path = argc == 2 ? argv[1] : "contact_sheet.png";
    example::write_png(path, sheet.image());
    std::printf("wrote %s\n", path);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "contact_sheet: %s\n", error.what());
    return 1;
  }
}
