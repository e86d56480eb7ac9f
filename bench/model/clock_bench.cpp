// Prints the cycles in a nanosecond, which a virtual machine does not tell. A multiplication that waits for
// the one before takes three cycles on every current x86 processor.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>

int main() {
  constexpr int products = 200'000;
  constexpr int latency = 3;
  volatile std::uint64_t kept = 3;
  double fastest = 0;
  for (int sample = 0; sample < 500; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    std::uint64_t x = kept;
    for (int i = 0; i < products; ++i) x *= x;
    kept = x;
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    fastest = std::max(fastest, latency * products / time.count());
  }
  std::printf("%.3f\n", fastest);
}
