// Edits as RDF Patch, in the form that `--kb-updates` reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/store/edit_set.hpp"
#include "io/text/limits.hpp"

namespace millrace {

// In pieces within Limits::message_bytes, with the removals first. Throws for a quad that a patch cannot hold.
std::vector<std::string> write_patches(const EditSet& edits, const Limits& limits);

// Adds to `edits`.
void read_patch(std::string_view patch, const Limits& limits, EditSet& edits);

}  // namespace millrace
