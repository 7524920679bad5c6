// JSON-LD 1.1 as statements. Its contexts are in the documents or in ReadOptions::contexts; nothing is fetched.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "io/jsonld/json.hpp"
#include "io/read/chunk_source.hpp"
#include "io/text/byte_source.hpp"

namespace millrace::jsonld {

// Whether it starts as JSON that is not DSCEP's.
bool starts_as_document(std::string_view text);

// Where a document stands in its source.
struct Origin {
  std::uint64_t number = 0;       // No other has it.
  std::uint64_t label_scope = 0;  // Unless it is 0, labels are shared only with those that have the same.
  Position start;
  bool is_item = false;  // Of an array, which is the real document.
};

// Reads the documents of one source, and warns once of each key that it drops. Many threads may use it at once,
// all with the same ReadOptions.
class Reader {
 public:
  // With an empty `base`, a relative IRI is an error.
  explicit Reader(std::string base = {});
  ~Reader();

  // A document that is broken anywhere becomes one fault, and no statements. Returns whether it was whole.
  bool read(std::string_view text, const Origin& origin, ChunkBuilder& builder) const;

 private:
  struct Desk;

  std::unique_ptr<Desk> take_desk(const ReadOptions& options) const;
  void warn(Desk& desk, std::string_view text, const Origin& origin, ChunkBuilder& builder) const;

  std::string base_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Desk>> idle_;
  mutable std::set<std::string, std::less<>> warned_of_;
};

// A file or a pipe of documents, one after another.
std::unique_ptr<ChunkSource> make_source(std::unique_ptr<ByteSource> bytes, std::string base, BlankScope scope);

}  // namespace millrace::jsonld
