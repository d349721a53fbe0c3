// Keys as integers, which are equal just where the natural order finds the keys equal. Groups and joins hash these.
#pragma once

#include <cstddef>

#include "fusion/scalar/leaves.hpp"

namespace fuselage::detail::fusion {

/// An element of so many 64-bit words as the key's leaves fill.
const layout* words_layout(const layout& key);

/// The element of a key's code: its words, or 32 bits if those hold it.
const layout* code_layout(const layout& key);

// These act on the innermost trace.

/// The same key, with +0 for either zero and one NaN for all.
leaves canonical_key(const layout& key, leaves given);

/// The bits of a key's leaves, side by side; and the way back.
leaves words_of_key(const layout& key, const leaves& given);
leaves key_of_words(const layout& key, const leaves& words);

/// A code stands for one key only, and the top bits of its first leaf are a hash of all the key.
leaves code_of_key(const layout& key, const leaves& given);

/// Whether all leaves of two lists of integers are equal.
value_id trace_all_equal(const leaves& a, const leaves& b);

}  // namespace fuselage::detail::fusion
