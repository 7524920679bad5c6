add_library(millrace_records STATIC
  csv.cpp
  dates.cpp
  header.cpp
  json_objects.cpp
  numbers.cpp
  read_object.cpp
  record.cpp
  record_cutter.cpp
  record_reader.cpp
  time_zone.cpp
  values.cpp)
target_link_libraries(millrace_records PUBLIC millrace_io PRIVATE nlohmann_json::nlohmann_json PkgConfig::ICU)
set_target_properties(millrace_records PROPERTIES UNITY_BUILD ${MILLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)

pkg_check_modules(ICU_I18N REQUIRED icu-i18n>=69)
millrace_load_late(millrace_records ICU_I18N)
