target_sources(millrace_host PRIVATE
  changes.cpp
  edit_set.cpp
  kb_store.cpp
  patch_text.cpp
  stored_kb.cpp
  transaction.cpp
)
