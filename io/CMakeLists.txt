add_subdirectory(text)
add_subdirectory(http)

add_library(millrace_io STATIC
  dscep/file_source.cpp
  dscep/messages.cpp
  dscep/terms.cpp
  jelly/decoder.cpp
  jelly/encoder.cpp
  jelly/row_reader.cpp
  jsonld/context.cpp
  jsonld/context_store.cpp
  jsonld/definitions.cpp
  jsonld/expansion.cpp
  jsonld/file_source.cpp
  jsonld/json.cpp
  jsonld/lexical.cpp
  jsonld/reader.cpp
  jsonld/statements.cpp
  kafka/client.cpp
  kafka/kafka_dealing.cpp
  kafka/kafka_receiver.cpp
  kafka/kafka_sender.cpp
  kafka/pieces.cpp
  kafka/topic_reader.cpp
  link/exchange.cpp
  link/frames.cpp
  link/link_dealer.cpp
  link/link_receiver.cpp
  link/link_sender.cpp
  link/link_worker.cpp
  link/reader.cpp
  link/writer.cpp
  mqtt/address.cpp
  mqtt/connection.cpp
  mqtt/publisher.cpp
  mqtt/session.cpp
  mqtt/subscriber.cpp
  read/bare_event.cpp
  read/block_reader.cpp
  read/bookmark.cpp
  read/chunk.cpp
  read/chunk_builder.cpp
  read/chunk_copier.cpp
  read/chunk_transfer.cpp
  read/device_reading.cpp
  read/document_source.cpp
  read/event.cpp
  read/event_assembler.cpp
  read/event_cutter.cpp
  read/jelly_source.cpp
  read/json_results.cpp
  read/line_automaton.cpp
  read/line_parser.cpp
  read/line_source.cpp
  read/message_source.cpp
  read/patch_parser.cpp
  read/patch_source.cpp
  read/snapshot_source.cpp
  read/syntax.cpp
  read/turtle_source.cpp
  state/archive.cpp
  state/file_mark.cpp
  state/state.cpp
  state/state_folder.cpp
  timestamp.cpp
  transport/doorkeeper.cpp
  transport/endpoint.cpp
  transport/http.cpp
  transport/keys.cpp
  transport/logged_sender.cpp
  transport/message_log.cpp
  transport/transport.cpp
  transport/zeromq.cpp
  transport/zeromq_socket.cpp
  write/abbreviate.cpp
  write/dscep_formatter.cpp
  write/event_separator.cpp
  write/jelly_formatter.cpp
  write/json_formatter.cpp
  write/kept_file.cpp
  write/output_file.cpp
  write/rdf_formatters.cpp
  write/result_format.cpp
  write/result_sink.cpp
  write/separated_formatters.cpp
  write/table_formatter.cpp
  write/xml_formatter.cpp)
target_include_directories(millrace_io SYSTEM PRIVATE ${CPPZMQ_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(millrace_io PUBLIC millrace_kb millrace_text
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::ZMQ PkgConfig::ZSTD ZLIB::ZLIB)
millrace_load_late(millrace_io CURL)
millrace_load_late(millrace_io RDKAFKA)
millrace_load_late(millrace_io MOSQUITTO)

add_subdirectory(records)
