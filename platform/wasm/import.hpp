#pragma once

/// Declares a function that the JavaScript side of the runtime provides, as `kiln.<name>`.
#define KILN_JS_IMPORT(name) extern "C" __attribute__((import_module("kiln"), import_name(#name)))
