#include "bench/arrays/best_forms.hpp"

namespace bench::arrays {

const Loops unvectorized = best_forms;

}  // namespace bench::arrays
