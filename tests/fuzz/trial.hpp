// One call of a kernel: random arguments, each placed against a guard page.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <loopsmith/signature.hpp>

#include "tests/fuzz/tolerance.hpp"
#include "tests/support/values.hpp"

namespace loopsmith::fuzz {

/// All trials share their memory, so `reset` must come before each call.
class Trial {
 public:
  Trial(const Signature& signature, test::Random& random, std::size_t width);

  [[nodiscard]] std::span<const Slot> parameters() const { return parameters_; }

  void reset() const;
  /// Takes what is in memory now as the right outcome.
  void record();
  /// How the arguments, and the bytes around them, differ from that outcome; empty if they do not.
  /// `tolerances` has one entry for each argument, or none if all must be exact.
  [[nodiscard]] std::string compare(std::span<const Tolerance> tolerances = {}) const;

 private:
  struct Region {
    std::size_t argument;
    std::size_t writer;  // The same argument, or an output that overwrites it in place.
    Lane lane;
    std::span<std::byte> memory;
    std::ptrdiff_t origin;  // Of the first element, in lanes.
    std::vector<std::byte> before;
    std::vector<std::byte> expected = {};
  };

  /// Room for `size` bytes. Returns the address `origin` bytes into them.
  std::byte* place(std::size_t position, Lane lane, std::size_t size, std::size_t origin,
                   test::Random& random);
  /// Sometimes gives an output the parameters of an input, and says so.
  bool overwrite_an_input(const Signature& signature, std::size_t position, test::Random& random);
  void add_array(const Signature& signature, std::size_t position, test::Random& random);
  [[nodiscard]] std::string inputs_at(std::ptrdiff_t element) const;

  std::size_t width_;
  std::size_t height_ = 1;
  std::vector<Argument> arguments_;
  std::vector<std::size_t> first_parameters_;
  std::vector<Slot> parameters_;
  std::vector<Region> regions_;
  std::vector<std::size_t> unshared_inputs_;  // Those that an output may overwrite in place.
};

}  // namespace loopsmith::fuzz
