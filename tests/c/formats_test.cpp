#include <gtest/gtest.h>

#include <string>

#include "specializer/c/images.hpp"

namespace loopsmith {
namespace {

TEST(CFormats, EveryNamedFormatHasANumberAndSurvivesItsDescriptor) {
  for (const auto& [name, format] : pixel::named_formats()) {
    ls_image image{};
    ASSERT_EQ(ls_format_parse(std::string(name).c_str(), &image.format), LS_OK) << name;
    EXPECT_EQ(c::format_of(image), format) << name;

    ls_format_descriptor descriptor{};
    ASSERT_EQ(ls_format_describe(image.format, &descriptor), LS_OK) << name;
    image.format = 0;
    image.descriptor = &descriptor;
    EXPECT_EQ(c::format_of(image), format) << name;
  }
}

}  // namespace
}  // namespace loopsmith
