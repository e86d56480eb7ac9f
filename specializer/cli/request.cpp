#include "request.hpp"

#include <algorithm>
#include <string_view>

#include <loopsmith/features.hpp>

namespace loopsmith::cli {
namespace {

Binding parse_setting(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos)
    throw Error("--set takes NAME=VALUE, not '" + std::string(setting) + "'");
  return {setting.substr(0, equals), setting.substr(equals + 1)};
}

}  // namespace

Options Request::options(Isa otherwise) const {
  Options wanted{isa.empty() ? otherwise : parse_isa(isa), fast ? Precision::fast : Precision::exact};
  for (const std::string& name : without) wanted.without = wanted.without | Features{parse_feature(name)};
  return wanted;
}

Loaded Request::load() const {
  const TextKernel text = TextKernel::read(file);
  std::vector<Binding> values;
  std::ranges::transform(settings, std::back_inserter(values), parse_setting);
  const DynamicKernel kernel = text.bind(values);
  const bool needs_rows = std::ranges::any_of(kernel.arguments(), [](const Argument& argument) {
    return argument.margins.top + argument.margins.bottom + argument.y_shift > 0;
  });
  return {text, kernel, two_dimensional || needs_rows ? Shape::plane : Shape::line};
}

}  // namespace loopsmith::cli
