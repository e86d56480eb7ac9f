#include <loopsmith/text.hpp>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include <loopsmith/float_environment.hpp>

#include "specializer/text/parser.hpp"
#include "specializer/text/translator.hpp"

namespace loopsmith {
namespace {

std::string message_of(std::string_view origin, int line, int column, std::string_view cause) {
  std::string message(origin);
  if (line > 0) message.append(":").append(std::to_string(line)).append(":").append(std::to_string(column));
  return message.append(": ").append(cause);
}

/// Stops soon after the limit, however long the file is.
std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string contents(limits::text_bytes + 1, '\0');
  file.read(contents.data(), std::ssize(contents));
  if (!file && !file.eof()) {
    throw TextError(path.string(), 0, 0, "cannot read it: " + std::generic_category().message(errno));
  }
  contents.resize(file.gcount());
  return contents;
}

}  // namespace

TextError::TextError(std::string_view origin, int line, int column, std::string_view cause)
    : Error(message_of(origin, line, column, cause)),
      line_(line),
      column_(column),
      cause_size_(cause.size()) {}

std::string_view TextError::cause() const noexcept {
  const std::string_view message = what();
  return message.substr(message.size() - std::min(message.size(), cause_size_));
}

TextKernel::TextKernel(std::string_view source, std::string_view origin, std::string_view name) {
  if (source.size() > limits::text_bytes) {
    throw TextError(origin, 0, 0, "the text is longer than " + std::to_string(limits::text_bytes) + " bytes");
  }
  const DefaultFloatEnvironment environment;
  auto script = std::make_shared<text::Script>();
  script->origin = origin;
  script->name = name;
  try {
    text::Parser(source, *script).parse();
  } catch (const text::Fault& fault) {
    throw TextError(origin, fault.at.line, fault.at.column, fault.what());
  }
  script_ = std::move(script);
}

TextKernel TextKernel::parse(std::string_view source, std::string_view origin) {
  return {source, origin, "kernel"};
}

TextKernel TextKernel::read(const std::filesystem::path& file) {
  return {contents_of(file), file.string(), file.stem().string()};
}

std::string_view TextKernel::name() const { return script_->name; }

std::span<const TextConstant> TextKernel::constants() const { return script_->constants; }

std::span<const std::string> TextKernel::argument_names() const { return script_->argument_names; }

DynamicKernel TextKernel::bind(std::span<const Binding> values, std::size_t steps) const {
  const DefaultFloatEnvironment environment;
  try {
    return text::translate(*script_, values, steps);
  } catch (const text::Fault& fault) {
    throw TextError(script_->origin, fault.at.line, fault.at.column, fault.what());
  }
}

}  // namespace loopsmith
