// Chooses the family of processors whose tiers this build offers. A family declares, in namespace cpu:
//
//   tiers_best_first    its tiers
//   features_up_to      what a cap allows
//   best_target         the tier for a set of features
//   detect_features     what this processor has
//
// x86 is the only one. On other processors it detects nothing, which leaves the scalar path.
#pragma once

#include "specializer/targets/x86/cpu.hpp"
#include "specializer/targets/x86/tiers.hpp"
