#pragma once

#include <kiln/image.hpp>
#include <kiln/signature.hpp>

namespace kiln {

/// `variant`, for the usual launch on whole and separate tensors and fields.
Variant with_plain_views(Variant variant, const Signature& kernel, bool narrow);

}  // namespace kiln
