// What every function of the C interface does on the way in and on the way out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <loopsmith/loopsmith.h>
#include <loopsmith/error.hpp>
#include <loopsmith/float_environment.hpp>
#include <loopsmith/options.hpp>

namespace loopsmith::c {

/// Becomes LS_ERROR_NO_CODE.
struct NoCode : Error {
  using Error::Error;
};

/// Records the exception being handled as the thread's latest failure.
[[nodiscard]] ls_status record_failure() noexcept;

template <class Body>
[[nodiscard]] ls_status guarded(const Body& body) noexcept {
  try {
    body();
    return LS_OK;
  } catch (...) {
    return record_failure();
  }
}

[[noreturn]] void refuse_null(std::string_view name);
[[noreturn]] void refuse_number(std::string_view name, std::int64_t number);

template <class T>
[[nodiscard]] T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

/// Gives the caller what `make` allocates, or else null.
template <class Object, class Make>
[[nodiscard]] ls_status create(Object** result, const Make& make) noexcept {
  return guarded([&] {
    const DefaultFloatEnvironment environment;
    required(result, "the pointer for the result") = nullptr;
    *result = make();
  });
}

/// The pointer may be null only if there are no items.
template <class T>
[[nodiscard]] std::span<T> items(T* pointer, std::size_t count, std::string_view name) {
  if (pointer == nullptr && count > 0) refuse_null(name);
  if (count > PTRDIFF_MAX / sizeof(T)) throw Error(std::string(name) + " is larger than memory");
  return {pointer, count};
}

/// The enumerator that has this number, as its twin in C does.
template <class Enum>
[[nodiscard]] Enum enumerator(std::int32_t number, Enum last, std::string_view name) {
  if (number < 0 || number > static_cast<std::int32_t>(last)) refuse_number(name, number);
  return static_cast<Enum>(number);
}

/// For static assertions that the two kinds of enumeration stay in step.
template <class Enum>
constexpr bool twins(int number, Enum value) {
  return number == static_cast<int>(value);
}

[[nodiscard]] Options options_of(const ls_options* options);

}  // namespace loopsmith::c
