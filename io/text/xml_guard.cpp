#include "io/text/xml_guard.hpp"

#include <fmt/format.h>
#include <libxml/SAX2.h>

#include <new>
#include <utility>

#include "kernels/error.hpp"

namespace millrace {

XmlGuard::XmlGuard(std::string source_name) : source_name_(std::move(source_name)) {
  xmlInitParser();
  xmlSetExternalEntityLoader([](const char*, const char*, xmlParserCtxt*) -> xmlParserInput* { return nullptr; });

  xmlSAXHandler handlers{};
  xmlSAXVersion(&handlers, 2);
  handlers.entityDecl = on_entity;
  handlers.startElementNs = [](void* context, auto...) { xmlStopParser(static_cast<xmlParserCtxt*>(context)); };
  handlers.serror = [](void*, auto) {};  // Raptor2 meets the same errors, and reports them.
  parser_.reset(xmlCreatePushParserCtxt(&handlers, nullptr, nullptr, 0, nullptr));
  if (!parser_) throw std::bad_alloc();
  xmlCtxtUseOptions(parser_.get(), XML_PARSE_NONET);
  parser_->_private = this;
}

void XmlGuard::check(std::string_view bytes) {
  if (stopped_) return;
  xmlParseChunk(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), 0);
  stopped_ = parser_->disableSAX != 0;
  if (external_entity_.empty()) return;
  throw SyntaxError(Place{source_name_, static_cast<std::uint64_t>(line_)},
                    fmt::format("entity \"{}\" is external, and other files are never read", external_entity_),
                    "put the entity's text in its declaration");
}

void XmlGuard::on_entity(void* context, const xmlChar* name, int type, const xmlChar* public_id,
                         const xmlChar* system_id, xmlChar* content) {
  if (system_id == nullptr && public_id == nullptr) {
    xmlSAX2EntityDecl(context, name, type, public_id, system_id, content);
    return;
  }
  auto* const parser = static_cast<xmlParserCtxt*>(context);
  auto* const guard = static_cast<XmlGuard*>(parser->_private);
  guard->external_entity_ = reinterpret_cast<const char*>(name);
  guard->line_ = xmlSAX2GetLineNumber(context);
  xmlStopParser(parser);
}

void XmlGuard::free_parser(xmlParserCtxt* parser) {
  xmlFreeDoc(parser->myDoc);
  xmlFreeParserCtxt(parser);
}

}  // namespace millrace
