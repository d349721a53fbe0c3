// The room that a staged input needs beside its items, if it may start anywhere.
#pragma once

namespace fuselage::parts {

// Its first whole packet goes to the start of a row of banks, and the items before that to the row before.
[[maybe_unused]] constexpr int skew_bytes = 128;

}  // namespace fuselage::parts
