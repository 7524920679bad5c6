// millrace._engine: the C++ API for the Python package, which is the only one to use it.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <charconv>
#include <millrace/millrace.hpp>
#include <unordered_map>

namespace nb = nanobind;

namespace {

using millrace::Result;
using millrace::Run;
using millrace::Term;
using Settings = decltype(millrace::Options::settings);

// Python ends a daemon thread that asks for the GIL at exit by unwinding it, which in a destructor aborts the process.
// So that thread is left to sleep, as Python 3.14 does itself.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using WithoutGil = nb::call_guard<Unlocked>;

nb::object owned(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

nb::object text(std::string_view bytes) {
  return owned(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Both come as bytes, as a file's name need not be UTF-8.
using Pairs = std::vector<std::pair<nb::bytes, nb::bytes>>;

template <class Pair>
std::vector<Pair> strings_of(const Pairs& pairs) {
  std::vector<Pair> strings;
  strings.reserve(pairs.size());
  for (const auto& [first, second] : pairs)
    strings.push_back({std::string(view_of(first)), std::string(view_of(second))});
  return strings;
}

nb::object from_errors(const char* name) { return nb::module_::import_("millrace._errors").attr(name); }

millrace::Options options_of(const Pairs& settings) {
  return {.settings = strings_of<Settings::value_type>(settings),
          .log =
              [](millrace::Level level, const std::string& message) {
                const nb::gil_scoped_acquire gil;
                from_errors("log")(static_cast<int>(level), text(message));
              },
          .while_waiting =
              [] {
                if (gettid() != getpid()) return;  // Only the main thread handles signals.
                const nb::gil_scoped_acquire gil;
                if (PyErr_CheckSignals() != 0) throw nb::python_error();
              }};
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const millrace::Error& error) {
    const nb::object made = from_errors("make")(static_cast<int>(error.kind), text(error.what()), text(error.cause),
                                                text(error.help), text(error.source), error.line, error.column);
    PyErr_SetObject(made.type().ptr(), made.ptr());
  }
}

// Makes the usual kinds of value itself, if it is given a type for IRIs. Python makes the others, once for each term.
class ValueMaker {
 public:
  ValueMaker(nb::handle make, nb::handle iri_type) : make_(make), iri_type_(iri_type) {}

  nb::object operator()(const Term& term) {
    if (term.kind == Term::Kind::unbound) return nb::none();
    if (!iri_type_.is_none()) {
      if (nb::object value = usual_value(term)) return value;
    }
    nb::object& known = made_[term];
    if (!known) known = make_(static_cast<int>(term.kind), text(term.value), text(term.datatype), text(term.language));
    return known;
  }

 private:
  struct Hash {
    std::size_t operator()(const Term& term) const { return std::hash<std::string_view>()(term.value); }
  };
  struct Same {
    bool operator()(const Term& a, const Term& b) const {
      return a.kind == b.kind && a.value == b.value && a.datatype == b.datatype && a.language == b.language;
    }
  };

  template <class Number>
  static bool read(std::string_view lexical, Number& number) {
    const auto [end, error] = std::from_chars(lexical.data(), lexical.data() + lexical.size(), number);
    return error == std::errc() && end == lexical.data() + lexical.size() && lexical.back() >= '0' &&
           lexical.back() <= '9';
  }

  [[nodiscard]] nb::object usual_value(const Term& term) const {
    if (term.kind == Term::Kind::iri)
      return iri_type_.is(&PyUnicode_Type) ? text(term.value) : iri_type_(text(term.value));
    if (term.kind != Term::Kind::literal || !term.language.empty()) return {};
    if (term.datatype.empty()) return text(term.value);
    if (std::int64_t whole = 0; term.datatype == "http://www.w3.org/2001/XMLSchema#integer" && read(term.value, whole))
      return nb::int_(whole);
    if (double real = 0; term.datatype == "http://www.w3.org/2001/XMLSchema#double" && read(term.value, real))
      return nb::float_(real);
    return {};
  }

  nb::handle make_;
  nb::handle iri_type_;
  std::unordered_map<Term, nb::object, Hash, Same> made_;
};

nb::object cells_of(const Result& result, nb::handle make, nb::handle iri_type) {
  ValueMaker maker(make, iri_type);
  nb::list cells;
  for (const Term& term : result.cells) cells.append(maker(term));
  return cells;
}

}  // namespace

NB_MODULE(_engine, module) {
  nb::set_leak_warnings(false);  // A daemon thread may hold a run at exit.
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = millrace::version();

  nb::class_<Result>(module, "Result")
      .def_ro("query", &Result::query)
      .def_ro("columns", &Result::columns)
      .def_ro("rows", &Result::rows)
      .def_ro("is_answer", &Result::is_answer)
      .def_prop_ro("time_ns", [](const Result& result) { return result.time.time_since_epoch().count(); })
      .def("cells", cells_of, nb::arg("make"), nb::arg("iri_type").none());

  nb::class_<Run>(module, "Run")
      .def("__init__",
           [](Run* self, const Pairs& queries, const Pairs& settings) {
             std::vector<millrace::Query> own = strings_of<millrace::Query>(queries);
             millrace::Options options = options_of(settings);
             const Unlocked unlocked;
             new (self) Run(std::move(own), std::move(options));
           })
      .def("push",
           [](Run& run, const nb::bytes& events, std::string_view stream) {
             const std::string_view bytes = view_of(events);
             const Unlocked unlocked;
             run.push(bytes, stream);
           })
      .def("finish", &Run::finish, WithoutGil())
      .def("next", &Run::next, WithoutGil())
      .def("wait", &Run::wait, WithoutGil())
      .def("stop", &Run::stop, WithoutGil());

  module.def("query", [](const Pairs::value_type& query, const Pairs& settings) {
    millrace::Query own = strings_of<millrace::Query>({query})[0];
    millrace::Options options = options_of(settings);
    const Unlocked unlocked;
    return millrace::query(std::move(own), std::move(options));
  });
}
