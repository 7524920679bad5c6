target_sources(millrace_host PRIVATE
  command.cpp
  common_options.cpp
  mapping_options.cpp
  run_assembly.cpp
  run_options.cpp
  service_options.cpp
  settings.cpp
  transport_options.cpp
  values.cpp)
