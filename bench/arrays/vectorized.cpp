#include "bench/arrays/best_forms.hpp"
#include "bench/harness/builds.hpp"

namespace bench::arrays {

const Build<Loops> build{BENCH_COMPILER, BENCH_ISA, best_forms};

}  // namespace bench::arrays
