// The kernel language, and the service that compiles it.
#pragma once

#include <loopsmith/arguments.hpp>
#include <loopsmith/builder.hpp>
#include <loopsmith/error.hpp>
#include <loopsmith/function.hpp>
#include <loopsmith/kernel.hpp>
#include <loopsmith/operations.hpp>
#include <loopsmith/options.hpp>
#include <loopsmith/recurrences.hpp>
#include <loopsmith/specializer.hpp>
#include <loopsmith/value.hpp>
