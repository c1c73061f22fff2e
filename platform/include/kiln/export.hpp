#pragma once

/// Marks what libkiln exports. Everything else in it is hidden.
#define KILN_API __attribute__((visibility("default")))
