// Keeps an XML document from reaching outside itself, and from silently losing what it wanted from there.
#pragma once

#include <libxml/parser.h>

#include <memory>
#include <string>
#include <string_view>

namespace millrace {

// Raptor2 does not report external entities; it leaves them out. So a second parser reads the document as far as its
// first element, to see their declarations.
class XmlGuard {
 public:
  // Also takes from libxml2, for the whole process, its means to load anything: Raptor2's options do not cover
  // external parameter entities.
  explicit XmlGuard(std::string source_name);
  XmlGuard(const XmlGuard&) = delete;
  XmlGuard& operator=(const XmlGuard&) = delete;

  // Takes the document in order. Throws SyntaxError at the declaration of an external entity.
  void check(std::string_view bytes);

 private:
  static void on_entity(void* context, const xmlChar* name, int type, const xmlChar* public_id,
                        const xmlChar* system_id, xmlChar* content);
  static void free_parser(xmlParserCtxt* parser);

  std::string source_name_;
  std::unique_ptr<xmlParserCtxt, decltype(&free_parser)> parser_{nullptr, free_parser};
  bool stopped_ = false;
  std::string external_entity_;
  int line_ = 0;
};

}  // namespace millrace
