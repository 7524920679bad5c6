#include "io/read/chunk.hpp"

#include "io/state/archive.hpp"

namespace millrace {

Error in_source(const Error& warning, std::string source) {
  Place place = warning.place();
  place.source = std::move(source);
  return {std::move(place), warning.what(), warning.help()};
}

Fault Fault::from(const Error& error) {
  return {error.place(), error.what(), error.help(), dynamic_cast<const LimitError*>(&error) != nullptr};
}

void Fault::raise() const {
  if (is_limit) throw LimitError(place, message, help);
  throw SyntaxError(place, message, help);
}

void Fault::transfer(Archive& archive) { archive(place.source, place.line, place.column, message, help, is_limit); }

const Chunk& Chunk::downloaded() const {
  std::call_once(download_, [&] {
    const StoredChunk::Sizes sizes = stored->sizes();
    copy_ = std::make_unique<Chunk>();
    copy_->blocks.resize(sizes.blocks);
    copy_->entries.resize(sizes.terms);
    copy_->triples.resize(sizes.triples);
    copy_->metadata = metadata;
    stored->download({copy_->blocks.data(), copy_->entries.data(), reinterpret_cast<TermId*>(copy_->triples.data())});
  });
  return *copy_;
}

}  // namespace millrace
