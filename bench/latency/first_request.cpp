// Usage: first_request loopsmith|orc
// Prints the seconds from an untouched library to a callable SrcOver.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "src_over.hpp"

namespace {

template <class Blend>
int time_first_request() {
  using Clock = std::chrono::steady_clock;
  static_cast<void>(Clock::now());  // The clock's own first use is not the library's.
  const Clock::time_point start = Clock::now();
  const Blend blend;
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  std::printf("%.9f\n", elapsed.count());
  return latency::is_correct(blend) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view library = argc == 2 ? argv[1] : "";
  if (library == "loopsmith") return time_first_request<latency::LoopsmithSrcOver>();
  if (library == "orc") return time_first_request<latency::OrcSrcOver>();
  std::fputs("usage: first_request loopsmith|orc\n", stderr);
  return EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
