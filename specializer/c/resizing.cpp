// The C interface to resizing.
#include "specializer/c/images.hpp"

using namespace loopsmith;
using namespace loopsmith::c;
using namespace loopsmith::pixel;

struct ls_resizer {
  Resizer resizer;
};

namespace {

Resizing resizing_of(const ls_resizing* pointer) {
  const ls_resizing given = pointer ? *pointer : ls_default_resizing();
  Resizing resizing{.filter = filter_of(given.filter),
                    .linear_light = given.linear_light,
                    .dither = given.dither,
                    .tone_mapping = tone_mapping_of(given.tone_mapping),
                    .options = options_of(&given.options)};
  if (const double* r = given.region) resizing.region = Region{r[0], r[1], r[2], r[3]};
  return resizing;
}

ImageShape shape_of(const ls_image* given, std::string_view name) {
  const ls_image& image = required(given, name);
  return {image.width, image.height, format_of(image)};
}

}  // namespace

ls_status ls_filter_parse(const char* name, int32_t* filter) {
  return guarded([&] {
    required(filter, "the pointer for the result") =
        static_cast<int32_t>(parse_filter(&required(name, "the name")));
  });
}

ls_resizing ls_default_resizing() {
  ls_resizing resizing{};
  resizing.filter = LS_FILTER_BICUBIC;
  return resizing;
}

ls_status ls_resize(const ls_image* destination, const ls_image* source, const ls_resizing* resizing) {
  return guarded([&] {
    resize(view_of(destination, "the destination"), view_of(source, "the source"), resizing_of(resizing));
  });
}

ls_status ls_resizer_create(const ls_image* destination, const ls_image* source, const ls_resizing* resizing,
                            ls_resizer** resizer) {
  return create(resizer, [&] {
    return new ls_resizer{Resizer(shape_of(destination, "the destination"), shape_of(source, "the source"),
                                  resizing_of(resizing))};
  });
}

void ls_resizer_free(ls_resizer* resizer) { delete resizer; }

ls_status ls_resizer_run(const ls_resizer* resizer, const ls_image* destination, const ls_image* source,
                         const ls_pool* pool) {
  return guarded([&] {
    const Resizer& prepared = required(resizer, "the resizer").resizer;
    const ImageView to = view_of(destination, "the destination");
    const ConstImageView from = view_of(source, "the source");
    if (pool == nullptr) return prepared.run(to, from);
    prepared.run_bands(to, from, for_each_of(*pool));
  });
}

ls_status ls_resizer_run_rows(const ls_resizer* resizer, const ls_image* destination, const ls_image* source,
                              int32_t first, int32_t last) {
  return guarded([&] {
    required(resizer, "the resizer")
        .resizer.run_rows(view_of(destination, "the destination"), view_of(source, "the source"), first,
                          last);
  });
}

ls_status ls_resizer_rows_ready(const ls_resizer* resizer, int32_t source_rows, int32_t* rows) {
  return guarded([&] {
    required(rows, "the pointer for the result") =
        required(resizer, "the resizer").resizer.rows_ready(source_rows);
  });
}
