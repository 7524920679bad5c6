// Chunks of events from CSV or JSON. Records are cut by one thread at a time, and mapped by all.
#pragma once

#include <memory>

#include "host/mapping/options.hpp"
#include "io/read/document_source.hpp"
#include "io/read/message_source.hpp"

namespace millrace {

// Whether it is anything but a file whose extension is one of RDF.
bool may_be_records(const std::string& source);

// Throws what the two below would, if the mapping or its options are wrong.
void check_mapping(const MappingOptions& options, const Limits& limits);

std::unique_ptr<ChunkSource> open_mapped_document(const Document& document, const MappingOptions& options,
                                                  const Limits& limits, int stop_descriptor);

// Each message is a text of its own: a table has its header.
std::unique_ptr<ChunkSource> make_mapped_message_source(std::shared_ptr<Receiver> receiver, MessageOptions messages,
                                                        const MappingOptions& options, const Limits& limits);

}  // namespace millrace
