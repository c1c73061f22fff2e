// Kiln's host API, but for <kiln/remote.hpp> and <kiln/server.hpp>, which a build can leave out.
// Kernels include <kiln/kernel.hpp> instead.
#pragma once

#include <kiln/algorithms.hpp>
#include <kiln/argument.hpp>
#include <kiln/backend.hpp>
#include <kiln/error.hpp>
#include <kiln/executor.hpp>
#include <kiln/function.hpp>
#include <kiln/graph.hpp>
#include <kiln/kernel_error.hpp>
#include <kiln/layout.hpp>
#include <kiln/log.hpp>
#include <kiln/mark.hpp>
#include <kiln/module.hpp>
#include <kiln/module_file.hpp>
#include <kiln/params.hpp>
#include <kiln/profile.hpp>
#include <kiln/range.hpp>
#include <kiln/recording.hpp>
#include <kiln/sparse_field.hpp>
#include <kiln/tensor.hpp>
#include <kiln/time_evaluator.hpp>
#include <kiln/type_of.hpp>
#include <kiln/value.hpp>
#include <kiln/version.hpp>
