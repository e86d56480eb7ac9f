#include "specializer/c/boundary.hpp"

#include <array>
#include <new>

#include <loopsmith/specializer.hpp>
#include <loopsmith/text.hpp>

namespace loopsmith::c {
namespace {

/// Of fixed size, so that running out of memory can be reported too.
struct Failure {
  std::array<char, 1024> message;
  int line;
  int column;
};

constinit thread_local Failure latest{};

ls_status record(ls_status status, std::string_view message, int line = 0, int column = 0) noexcept {
  latest = {{}, line, column};
  message.copy(latest.message.data(), latest.message.size() - 1);
  return status;
}

}  // namespace

ls_status record_failure() noexcept {
  try {
    throw;
  } catch (const TextError& error) {
    return record(LS_ERROR_TEXT, error.what(), error.line(), error.column());
  } catch (const NoCode& error) {
    return record(LS_ERROR_NO_CODE, error.what());
  } catch (const Error& error) {
    return record(LS_ERROR_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return record(LS_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return record(LS_ERROR_INTERNAL, error.what());
  } catch (...) {
    return record(LS_ERROR_INTERNAL, "an exception of unknown type");
  }
}

void refuse_null(std::string_view name) { throw Error(std::string(name) + " is null"); }

void refuse_number(std::string_view name, std::int64_t number) {
  throw Error("there is no " + std::string(name) + " with the number " + std::to_string(number));
}

Options options_of(const ls_options* options) {
  static_assert(twins(LS_ISA_SCALAR - 1, Isa::scalar) && twins(LS_ISA_NEON - 1, Isa::neon));
  Options converted;
  if (options == nullptr) return converted;
  if (options->isa < LS_ISA_BEST || options->isa > LS_ISA_NEON) refuse_number("tier", options->isa);
  if (options->isa != LS_ISA_BEST) converted.isa = static_cast<Isa>(options->isa - 1);
  converted.precision = options->fast ? Precision::fast : Precision::exact;
  return converted;
}

}  // namespace loopsmith::c

using loopsmith::Specializer;
using namespace loopsmith::c;

const char* ls_error_message() { return latest.message.data(); }

int ls_error_line() { return latest.line; }

int ls_error_column() { return latest.column; }

const char* ls_version() { return LOOPSMITH_VERSION; }

ls_status ls_cache_set_budget(size_t bytes) {
  return guarded([bytes] { Specializer::shared().set_budget(bytes); });
}

ls_status ls_cache_clear() {
  return guarded([] { Specializer::shared().clear(); });
}
