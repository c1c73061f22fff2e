// What only libamdhip64.so.6 has. Debian's headers are HIP 5's, so it is declared here.
#include <algorithm>
#include <cstddef>

#include "tests/standins/hip/api.hpp"

namespace standin::hip {

const int kVersion = 60342134;

/// HIP 6's hipDeviceProp_t, with the members that the stand-in fills.
struct PropertiesR0600 {
  char name[256];
  char identifiers[32];
  std::size_t total_global_memory;
  char limits[864];
  char chip[256];
  char rest[56];
};
static_assert(sizeof(PropertiesR0600) == 1472 && offsetof(PropertiesR0600, chip) == 1160);

namespace {

hipError_t get_properties(PropertiesR0600* properties, int device) {
  return call("hipGetDevicePropertiesR0600", CallKind::plain, [&] {
    const hipDeviceProp_t old = describe_device(device);
    output(properties) = {.total_global_memory = old.totalGlobalMem};
    std::ranges::copy(old.name, properties->name);
    std::ranges::copy(old.gcnArchName, properties->chip);
  });
}

}  // namespace
}  // namespace standin::hip

extern "C" [[gnu::visibility("default")]] hipError_t
hipGetDevicePropertiesR0600(  // NOLINT(readability-identifier-naming)
    standin::hip::PropertiesR0600* properties, int device);

STANDIN_EXPORT(hipGetDevicePropertiesR0600, standin::hip::get_properties)
