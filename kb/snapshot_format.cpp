#include "kb/snapshot_format.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>

namespace millrace::snapshot {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as they lie in memory");

class Encoder {
 public:
  void raw(std::string_view bytes) { bytes_ += bytes; }

  template <class Number>
  void number(Number value) {
    raw({reinterpret_cast<const char*>(&value), sizeof value});
  }

  void count(std::size_t value) { number(static_cast<std::uint32_t>(value)); }

  void column(const Block::Column& values) {
    raw({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(std::uint16_t)});
  }

  void text(std::string_view value) {
    count(value.size());
    raw(value);
  }

  void kind(const TripleKind& value) {
    text(value.predicate);
    text(value.object);
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

// Never reads past its bytes, whatever they claim.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) throw Damage("a length in it runs past the end");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Number>
  Number number() {
    Number value{};
    std::ranges::copy(raw(sizeof value), reinterpret_cast<char*>(&value));
    return value;
  }

  std::uint32_t count() { return number<std::uint32_t>(); }

  Block::Column column(std::size_t rows) {
    const std::string_view bytes = raw(rows * sizeof(std::uint16_t));
    Block::Column values(rows);
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    return values;
  }

  std::string text() { return std::string(raw(count())); }
  TripleKind kind() { return {text(), text()}; }

  void finish() const {
    if (!rest_.empty()) throw Damage("it has bytes that belong to nothing");
  }

 private:
  std::string_view rest_;
};

bool has_shape_of_term(std::string_view term) {
  if (term.starts_with('<')) return term.ends_with('>');
  if (term.starts_with("_:")) return term.size() > 2;
  const std::size_t quote = term.rfind('"');
  if (!term.starts_with('"') || quote == 0) return false;
  const std::string_view suffix = term.substr(quote + 1);
  return suffix.empty() || suffix.starts_with('@') || (suffix.starts_with("^^<") && suffix.ends_with('>'));
}

Part decode_part(Decoder& in) {
  Part part{in.kind()};
  if (!part.lists_graphs() && !has_shape_of_term(part.kind.predicate)) throw Damage("a predicate in it is malformed");
  for (std::uint32_t left = in.count(); left > 0; --left)
    part.blocks.push_back({in.number<std::uint64_t>(), in.count(), in.count(), in.count()});
  return part;
}

}  // namespace

bool starts_as_snapshot(std::string_view start) {
  if (!start.empty() && signature.starts_with(start.substr(0, 4))) return true;
  std::size_t same = 0;
  for (std::size_t at = 0; at < std::min(start.size(), signature.size()); ++at)
    same += start[at] == signature[at] ? 1 : 0;
  return same + 1 == signature.size();
}

std::uint32_t checksum_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string encode_header(const Header& header) {
  Encoder out;
  out.raw(signature);
  out.number(header.version);
  out.number(header.directory_checksum);
  out.number(header.directory_offset);
  out.number(header.file_bytes);
  out.number(checksum_of(out.bytes()));
  return std::move(out.bytes());
}

Header decode_header(std::string_view file) {
  if (file.size() < header_bytes) throw Damage("it ends within its header");
  Decoder in(file);
  if (in.raw(signature.size()) != signature) throw Damage("its signature has changed");
  const Header header{in.count(), in.count(), in.number<std::uint64_t>(), in.number<std::uint64_t>()};
  if (in.count() != checksum_of(file.substr(0, header_bytes - sizeof(std::uint32_t))))
    throw Damage("its header fails its checksum");
  return header;
}

std::string encode_directory(const std::vector<Document>& documents) {
  Encoder out;
  out.count(documents.size());
  for (const Document& document : documents) {
    out.text(document.name);
    out.number(document.graphs);
    out.count(document.held.all().size());
    for (const TripleKind& kind : document.held.all()) out.kind(kind);
    out.count(document.parts.size());
    for (const Part& part : document.parts) {
      out.kind(part.kind);
      out.count(part.blocks.size());
      for (const BlockPlace& block : part.blocks) {
        out.number(block.offset);
        out.number(block.stored_bytes);
        out.number(block.unpacked_bytes);
        out.number(block.checksum);
      }
    }
  }
  return std::move(out.bytes());
}

std::vector<Document> decode_directory(std::string_view bytes) {
  Decoder in(bytes);
  std::vector<Document> documents;
  for (std::uint32_t count = in.count(); documents.size() < count;) {
    Document& document = documents.emplace_back(Document{in.text(), in.number<Graphs>()});
    if (document.graphs > Graphs::left_out) throw Damage("it has an unknown mark for named graphs");
    for (std::uint32_t left = in.count(); left > 0; --left) document.held.add(in.kind());
    for (std::uint32_t left = in.count(); left > 0; --left) document.parts.push_back(decode_part(in));
  }
  in.finish();
  if (documents.empty()) throw Damage("it lists no file");
  return documents;
}

std::string encode_block(const Block& block) {
  Encoder out;
  out.count(block.subjects.size());
  for (const Block::Column* column : {&block.subjects, &block.objects, &block.graphs}) out.column(*column);
  out.count(block.terms.size());
  for (const std::string_view term : block.terms) out.text(term);
  return std::move(out.bytes());
}

Block decode_block(std::string_view bytes) {
  Decoder in(bytes);
  const std::uint32_t rows = in.count();
  Block block{.subjects = in.column(rows), .objects = in.column(rows), .graphs = in.column(rows)};
  for (std::uint32_t left = in.count(); left > 0; --left) block.terms.push_back(in.raw(in.count()));
  in.finish();
  if (!std::ranges::all_of(block.terms, has_shape_of_term)) throw Damage("a term in it is malformed");
  for (std::uint32_t row = 0; row < rows; ++row) {
    const auto [least, most] = std::minmax(block.subjects[row], block.objects[row]);
    if (least == 0 || std::max(most, block.graphs[row]) > block.terms.size())
      throw Damage("a statement in it has a term that is not there");
  }
  return block;
}

}  // namespace millrace::snapshot
