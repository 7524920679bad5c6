// A network as its files state it, before any query has been read. Paths have been resolved against those files.
#pragma once

#include <map>

#include "host/node/options.hpp"

namespace millrace {

// Something that a file says, and where.
struct Stated {
  std::string text;
  Place place;
};

// An address at which a node listens and the others connect.
struct Meeting {
  Stated address;
  std::string listen;  // Where that differs, as with a host's name.

  [[nodiscard]] bool empty() const { return address.text.empty(); }
  [[nodiscard]] const std::string& for_listener() const { return listen.empty() ? address.text : listen; }
};

struct Draft {
  // A stream's name is an operator's, an IRI as a query could write it, or a word.
  struct Operator {
    OperatorOptions options;
    Place place;
    std::string node;
    std::vector<Stated> reads;
    Stated window;
    Stated writes;
    Meeting workers;
    std::string usual_event_id;  // For a template that has this predicate.
  };

  struct Stream {
    Stated name;
    StreamOptions input;  // Its source is empty unless it comes from outside.
    std::vector<OutputOptions> outputs;
    Meeting via;
    Stated node;  // That listens for it.
  };

  std::vector<Operator> operators;
  std::vector<Stream> streams;
  std::map<std::string, std::string> keys;  // The public ones, by node.
  std::vector<std::pair<std::string, std::string>> kafka;

  // DSCEP's streams are topics that anyone may read, and its blank nodes are the same in all of them.
  bool is_of_dscep = false;
};

// What the command line gives to all that a file leaves open.
struct Defaults {
  OperatorOptions own;
  StreamOptions input;
  OutputOptions output;
  std::vector<std::pair<std::string, std::string>> mappings;  // A stream's name, or none, and a path.
};

// A path in `file`, which is relative to its folder.
std::string path_beside(const std::string& file, const std::string& path);

}  // namespace millrace
