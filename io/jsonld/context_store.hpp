// Context Processing (JSON-LD 1.1 Processing Algorithms, section 4.1). The documents of a stream mostly have the same
// contexts, so each result is kept. Nothing is fetched.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>

#include "io/jsonld/definitions.hpp"

namespace millrace::jsonld {

// All that it returns lasts until the next begin_document(). Each Flaw is at a value that the caller gave.
class ContextStore {
 public:
  // `known` has the text of contexts by their IRIs, and is borrowed.
  ContextStore(std::string base, const std::map<std::string, std::string>& known, const Limits& limits);

  // Returns the context in which it starts.
  const Context& begin_document();

  // For the value of a @context in the document.
  const Context& with_local(const Context& active, const Json& local);

  // With the term's own context, if it has one. `use` is where the document calls for that.
  const Context& for_property(const Context& active, const Term* term, const Json& use);
  const Context& for_type(const Context& active, const Term* term, const Json& use);

 private:
  struct Manner {
    bool overrides_protected = false;
    bool propagates = true;
    bool is_remote = false;
    auto operator<=>(const Manner&) const = default;
  };

  struct Text {
    std::string text;
    std::string iri;  // Empty if it is from a document.
    JsonTree tree;
    const Json* context = nullptr;
  };

  const Context& scoped(const Context& active, const Term* term, Manner manner, const Json& use);
  const Context& process(const Context& active, const Json& local, std::string_view home, Manner manner);
  const Context& process_item(const Context& active, const Json& item, std::string_view home, Manner manner);
  const Context& with_object(const Context& active, const Json& object, std::string_view home, Manner manner);
  const Context& cleared(const Context& active, const Json& null, Manner manner);
  Context& layer_on(const Context& active, const Json& cause);
  const Text& remote(const Json& reference, std::string_view home);
  void charge(const Json& cause, std::size_t bytes);
  [[noreturn]] void raise_at(const Json& use, const Flaw& flaw) const;

  const std::map<std::string, std::string>& known_;
  Limits limits_;
  Context initial_;
  std::deque<Text> texts_;
  std::unordered_map<std::string_view, const Text*> by_text_;
  std::unordered_map<std::string_view, const Text*> by_iri_;
  std::deque<Term> terms_;
  std::deque<Context> contexts_;
  std::map<std::tuple<const Context*, const Json*, Manner>, const Context*> results_;
  std::size_t bytes_ = 0;
  std::size_t open_remotes_ = 0;
};

}  // namespace millrace::jsonld
