// Keeps the blank nodes of different documents apart, by rewriting their labels as they are read.
//
// One scope, the stream's main one, keeps its labels, which saves a copy of each and lets results show them as they
// came. Every other label becomes `z_SCOPE_label`, and so does one of the main scope that itself starts with `z_`.
#pragma once

#include <string>
#include <string_view>

namespace millrace {

struct BlankScope {
  std::string name;          // Letters and digits; empty for the main scope.
  std::string document;      // Likewise. Anonymous nodes are never shared, even between the documents of one scope.
  bool is_verbatim = false;  // No label changes, as for a snapshot, which gets its scope when it is read.

  [[nodiscard]] bool rewrites(std::string_view blank_node) const {
    return (!name.empty() || blank_node[2] == '-' || blank_node.starts_with("_:z_")) && !is_verbatim;
  }

  void append(std::string& out, std::string_view blank_node) const {
    const bool anonymous = blank_node[2] == '-';
    out += "_:z_";
    out += anonymous ? document : name;
    if (!anonymous) out += '_';
    out += blank_node.substr(2);
  }
};

// Starts the labels of the nodes that a CONSTRUCT template makes. No scope's name starts with `c`.
inline constexpr std::string_view constructed_label_start = "_:z_c";

// Starts the names of the events that are made of plain triples. No scope's name starts with `p`.
inline constexpr std::string_view plain_event_label_start = "_:z_p";

// Starts the labels of the nodes that SERVICE gives. They have no further `_` or `-`, as a rewritten label has.
inline constexpr std::string_view remote_label_start = "_:z_r";

}  // namespace millrace
