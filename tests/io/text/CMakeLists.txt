millrace_test(text_test
  SOURCES byte_source_test.cpp rdfxml_parser_test.cpp terms_test.cpp turtle_parser_test.cpp
  LIBRARIES millrace_test_support ZLIB::ZLIB PkgConfig::ZSTD)
