// Everything a kernel uses. It also compiles on the host, where a kernel is a plain function.
#pragma once

#include <kiln/kernel/atomic.hpp>
#include <kiln/kernel/const.hpp>
#include <kiln/kernel/decomposition.hpp>
#include <kiln/kernel/field.hpp>
#include <kiln/kernel/group.hpp>
#include <kiln/kernel/index.hpp>
#include <kiln/kernel/mat.hpp>
#include <kiln/kernel/math.hpp>
#include <kiln/kernel/random.hpp>
#include <kiln/kernel/reduction.hpp>
#include <kiln/kernel/report.hpp>
#include <kiln/kernel/shared.hpp>
#include <kiln/kernel/vec.hpp>
#include <kiln/kernel/view.hpp>

/// Marks a function, or a function template, as a kernel that the host can launch.
#ifdef __KILN_DEVICE__
#define KILN_KERNEL __attribute__((annotate("kiln.kernel"), used))
#else
#define KILN_KERNEL
#endif
